package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// The variables that steer programs, by what they do.
const (
	commandVariables = `PAGER MANPAGER GIT_PAGER GH_PAGER BAT_PAGER AWS_PAGER SYSTEMD_PAGER EDITOR VISUAL GIT_EDITOR GH_EDITOR GIT_SEQUENCE_EDITOR
		BROWSER GH_BROWSER GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS SSH_ASKPASS SUDO_ASKPASS GIT_EXTERNAL_DIFF GIT_PROXY_COMMAND LESSOPEN LESSCLOSE
		RSYNC_RSH RSYNC_CONNECT_PROG PROMPT_COMMAND FCEDIT GOCACHEPROG GOAUTH NULLCMD READNULLCMD`
	compilerVariables = `CC CXX CPP LD AR AS FC RANLIB STRIP MAKE PKG_CONFIG RUSTC RUSTDOC RUSTFMT RUSTC_WRAPPER RUSTC_WORKSPACE_WRAPPER CARGO SHELL`
	hidingVariables   = `PATH CDPATH FPATH BASH_ENV ENV ZDOTDIR HOME SHELLOPTS BASHOPTS GLOBIGNORE EXECIGNORE PS0 PS1 PS2 PS4 PROMPT RPROMPT HISTFILE
		BASH_CMDS BASH_ALIASES BASH_XTRACEFD BASH_LOADABLES_PATH POSIXLY_CORRECT GCONV_PATH LOCPATH HOSTALIASES XDG_CONFIG_HOME XDG_CONFIG_DIRS
		GIT_EXEC_PATH GIT_TEMPLATE_DIR GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_ALLOW_PROTOCOL GIT_SSL_NO_VERIFY GH_CONFIG_DIR GH_HOST GH_REPO GITLAB_HOST
		PYTHONSTARTUP PYTHONHOME PYTHONUSERBASE PYTHONINSPECT PYTHONBREAKPOINT PYTEST_PLUGINS PERL5OPT PERL5DB RUBYOPT BUNDLE_GEMFILE LUA_INIT PHPRC PHP_INI_SCAN_DIR
		NODE_EXTRA_CA_CERTS NODE_TLS_REJECT_UNAUTHORIZED NODE_REPL_EXTERNAL_MODULE ESBUILD_BINARY_PATH BUN_OPTIONS SSL_CERT_FILE SSL_CERT_DIR SSLKEYLOGFILE
		CURL_HOME CURL_CA_BUNDLE REQUESTS_CA_BUNDLE WGETRC OPENSSL_CONF OPENSSL_MODULES RIPGREP_CONFIG_PATH GREP_OPTIONS TAR_OPTIONS ZIPOPT UNZIP LESS AWKPATH AWKLIBPATH
		MAKEFILES GOPATH GOROOT GOENV GOINSECURE GONOSUMDB GONOSUMCHECK GOSUMDB GOVCS GCCGO CARGO_HOME RUSTUP_HOME JAVA_HOME CLASSPATH GRADLE_USER_HOME
		DOTNET_STARTUP_HOOKS COMPILER_PATH GCC_EXEC_PREFIX CMAKE_TOOLCHAIN_FILE DOCKER_HOST DOCKER_CONFIG KUBECONFIG PIP_CONFIG_FILE PIP_REQUIREMENT PIP_CONSTRAINT
		PIP_EDITABLE UV_CONFIG_FILE UV_OVERRIDE UV_ENV_FILE COMPOSER COMPOSER_HOME`
	hidingPrefixes = "LD_ DYLD_ BASH_FUNC_ GIT_CONFIG NPM_CONFIG_ PNPM_CONFIG_ YARN_ BUN_CONFIG_ COREPACK_ CARGO_ALIAS_ CARGO_BUILD_RUST CARGO_REGISTR CORECLR_ CGO_CFLAGS_ALLOW CGO_LDFLAGS_ALLOW"
	// quietSettings end the names of package managers' settings that load nothing.
	quietSettings = "LOGLEVEL COLOR FUND AUDIT PROGRESS NOTIFIER CACHE TELEMETRY NOSYSTEM PROMPT"
	// flagVariables hold options for a program.
	flagVariables = `NODE_OPTIONS GOFLAGS RUSTFLAGS RUSTDOCFLAGS CARGO_ENCODED_RUSTFLAGS CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CGO_CFLAGS CGO_LDFLAGS MAKEFLAGS GNUMAKEFLAGS
		JAVA_OPTS JAVA_TOOL_OPTIONS _JAVA_OPTIONS JDK_JAVA_OPTIONS MAVEN_OPTS MAVEN_ARGS GRADLE_OPTS SBT_OPTS PYTEST_ADDOPTS`
	quietFlags = `--max-old-space-size --max_old_space_size --no-warnings --no-deprecation --trace- --enable-source-maps --experimental-vm-modules --openssl-legacy-provider
		--experimental-strip-types --expose-gc --disable-warning -mod=vendor -mod=readonly -count= -tags= -race -buildvcs= -trimpath -Xmx -Xms -Xss -Dwarnings -Awarnings -Dfile.encoding=
		-O -g -Wall -Wextra -Werror -Wno- -std= -fPIC -fsanitize= -j -Ctarget-cpu= -Cinstrument-coverage -Copt-level= -Cdebuginfo= target-cpu= instrument-coverage opt-level= debuginfo=`
	moduleVariables   = "PYTHONPATH NODE_PATH RUBYLIB PERL5LIB PERLLIB LUA_PATH"
	registryVariables = `NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER BUN_CONFIG_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_FIND_LINKS
		UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX UV_EXTRA_INDEX_URL UV_FIND_LINKS UV_PYTHON_INSTALL_MIRROR GOPROXY RUSTUP_DIST_SERVER MVNW_REPOURL HOMEBREW_BOTTLE_DOMAIN`
	proxyVariables  = "HTTP_PROXY HTTPS_PROXY ALL_PROXY FTP_PROXY PIP_PROXY CARGO_HTTP_PROXY"
	folderVariables = `TMPDIR GOCACHE GOMODCACHE GOBIN GOTMPDIR CARGO_TARGET_DIR UV_PROJECT_ENVIRONMENT UV_CACHE_DIR PIP_TARGET XDG_CACHE_HOME
		COVERAGE_FILE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY NODE_V8_COVERAGE`
)

// SetVariable reports what setting an environment variable makes programs do.
func SetVariable(ctx Context, name string, value word) {
	c := call{Context: ctx, name: name}
	upper, setting := strings.ToUpper(name), name+"="
	switch {
	case has(commandVariables, name):
		c.runsThrough(setting, value)
	case has(compilerVariables, name):
		if !value.IsLiteral() || !has("cc c++ gcc g++ clang clang++ sccache ccache /bin/sh /bin/bash", value.Text) {
			c.runsThrough(setting, value)
		}
	case has(proxyVariables, upper):
		if !value.Is("") {
			c.Contact(value, action.Send)
		}
	case has(registryVariables, upper):
		if !value.Is("off") {
			c.otherRegistry(setting, value)
		}
	case has(folderVariables, name), strings.HasPrefix(name, "GIT_TRACE") && !value.Is("1") && !value.Is("true"):
		c.Access(action.Write, action.Content, value, false)
	case has(flagVariables, name) && areQuietFlags(value), has(moduleVariables, name) && c.areOwnFolders(name, value):
	case name == "GOTOOLCHAIN" && !hasPrefixOf("local auto go1.", value.Prefix()):
		c.runsThrough(setting, value)
	case name == "ENV" && value.IsLiteral() && !strings.ContainsAny(value.Text, "/.$`"):
		// As a plain word this names a stage, not a start-up file.
	case strings.HasPrefix(name, "GIT_CONFIG_") && value.Is("/dev/null"), has(quietSettings, upper[strings.LastIndexByte(upper, '_')+1:]):
	case has(hidingVariables, name), has(flagVariables, name), has(moduleVariables, name), hasPrefixOf(hidingPrefixes, upper),
		strings.HasPrefix(name, "CARGO_TARGET_"), strings.HasSuffix(name, "_COMPILER_LAUNCHER"):
		c.Hidden(setting, "it sets "+name+", which changes what programs run or load")
	}
}

func areQuietFlags(value word) bool {
	return value.Readable() && !slices.ContainsFunc(strings.Fields(value.Text), func(flag string) bool {
		return !hasPrefixOf(quietFlags, flag) && !has("-D -A -C -v -q -x warnings", flag) || strings.ContainsAny(flag, "$`;|&")
	})
}

// areOwnFolders reports whether a module search path adds only the folders that
// a project's code is usually in.
func (c *call) areOwnFolders(name string, value word) bool {
	text := value.Text
	if !value.IsLiteral() {
		// The old value may be kept, before or after the new folders.
		rest := strings.NewReplacer("${"+name+"}", "", "$"+name, "").Replace(text)
		if text == rest || strings.ContainsAny(rest, "$`*?") {
			return false
		}
		text = rest
	}
	for folder := range strings.SplitSeq(text, ":") {
		resolved := c.Resolve(effects.Literal(folder))
		if !c.Inside(resolved) || resolved != c.Root() && resolved != c.Dir && !has("src lib app test tests", resolved.Base().Text) {
			return false
		}
	}
	return true
}

// setVariable follows NAME=VALUE for the commands that this one starts.
func (c *call) setVariable(assignment word) {
	name, value, found := assignment.Cut("=")
	if !found || assignment.Splits {
		c.Computed(c.name+" "+assignment.Text, "it sets variables that its words do not show")
		return
	}
	SetVariable(c.Context, name, value)
	c.Vars = append(slices.Clip(c.Vars), Variable{name, value})
}

// IsCredential reports whether a variable is named like one that holds a secret.
func IsCredential(name string) bool {
	upper := strings.ToUpper(name)
	parts := strings.Split(upper, "_")
	// A name without capitals or underscores is a script's own: key, token.
	if name != upper && len(parts) == 1 || has("FILE PATH DIR NAME ID COUNT LIMIT LENGTH SIZE TYPE SOCK ENABLED MODE METHOD HELPER TTL", parts[len(parts)-1]) && !strings.Contains(upper, "ACCESS_KEY") {
		return false
	}
	for i, part := range parts {
		for _, ending := range [...]string{"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIAL", "CREDENTIALS"} {
			if strings.HasSuffix(part, ending) {
				return true
			}
		}
		if has("KEY PASS PWD PAT AUTH DSN JWT COOKIE WEBHOOK CREDS", part) && len(parts) > 1 && (i == 0 || !has("PUBLIC CACHE SORT PRIMARY NUM TOTAL", parts[i-1])) && (i > 0 || part != "PASS") {
			return true
		}
	}
	return has("DATABASE_URL DB_URL POSTGRES_URL MYSQL_URL REDIS_URL MONGO_URL MONGO_URI MONGODB_URI MONGODB_URL AMQP_URL SSHPASS", upper) ||
		strings.HasSuffix(upper, "CONNECTION_STRING")
}

// showVariable reports a program that prints one variable.
func (c *call) showVariable(name word) {
	if !name.IsLiteral() {
		c.Secret(c.name, "it can print any of the environment")
	} else if IsCredential(strings.ToUpper(name.Text)) {
		c.Secret("$"+name.Text, "it is named like a credential")
	}
}
