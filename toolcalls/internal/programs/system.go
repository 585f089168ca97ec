package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// verbs is a set of subcommands of one class that need no more said.
func verbs(names string, class action.Class) program { return program{names: names, class: class} }

// named handles the subcommands that a table does not list: each is a target of its own.
func named(class action.Class) *program {
	return &program{class: class, raw: true, run: func(c *call) {
		c.exec.Target += " " + c.operand(0).Text
		c.exec.Unknown = !c.operand(0).IsLiteral()
	}}
}

// LastJob is the value of $!.
func LastJob() effects.Word { return effects.Token("$!") }

func systemTools() []program {
	return []program{
		{names: "pkill killall crontab at batch shutdown reboot halt poweroff mount umount chown chgrp chattr setfacl useradd usermod passwd su chroot nsenter unshare " +
			"iptables ufw sysctl diskutil mkfs fdisk defaults open xdg-open pbcopy pbpaste xclip xsel wl-copy screen ssh-add ssh-keygen ssh-copy-id gpg strace gdb lldb fuser",
			class: action.System, raw: true},
		{names: "kill", class: action.System, raw: true, run: func(c *call) {
			// A job number or $! can only mean a process that this shell started.
			isOther := func(w word) bool {
				return w != LastJob() && (!w.IsLiteral() || !strings.HasPrefix(w.Text, "%") && !has("-9 -TERM -INT", w.Text))
			}
			if !slices.ContainsFunc(c.args, isOther) || len(c.args) == 2 && c.args[0].Is("-0") && !c.args[1].IsUnknown() {
				c.exec.Class = action.Inspect
			}
		}},
		{names: "pgrep pidof top netstat pstree w who", class: action.Inspect, inert: true},
		{names: "ss", class: action.Inspect, options: options{hides: "-K --kill -D --diag -F --filter"}},
		{names: "lsof", class: action.Inspect, options: options{hides: "-D"}, run: func(c *call) {
			if strings.Contains(effects.Spaced(c.args).Text, "@") {
				c.Contact(effects.Unknown(effects.Spaced(c.args).Text), action.Send)
			}
		}},
		{names: "hostname", class: action.Inspect, run: func(c *call) {
			if c.out = effects.Line(effects.Token("$(hostname)")); len(c.operands) > 0 || c.has("-F --file") {
				c.exec.Class = action.System
			}
		}},
		{names: "ps", class: action.Inspect, options: options{text: "-o -O -p -u -U -C -g -t --sort --pid --ppid"}, run: func(c *call) {
			bundle := slices.ContainsFunc(c.operands, func(w word) bool { return !w.Readable() || strings.Contains(w.Text, "e") })
			if format, _ := c.value("-o -O"); bundle || c.has("-E") || strings.Contains(format.Text, "env") {
				c.exec.Class, c.exec.Why = action.Secret, "it prints the environment of processes"
			}
		}},
		{names: "systemctl launchctl service", class: action.System, options: options{flag: "--user --no-pager"}, otherwise: named(action.System), commands: []program{
			verbs("show-environment getenv export", action.Secret),
			{names: "status is-active is-enabled list-units list", class: action.Inspect, options: options{send: "-H --host"}},
		}},
		{names: "tmux", class: action.System, options: options{flag: "-V", text: "-L"}, otherwise: named(action.System), commands: []program{
			verbs("show-environment showenv", action.Secret),
			{names: "list-sessions ls list-windows lsw list-panes lsp has-session", class: action.Inspect, raw: true, run: func(c *call) {
				// A ";" starts another command, and #(…) in a format runs one.
				if slices.ContainsFunc(c.args, func(arg word) bool { return !arg.IsLiteral() || strings.ContainsAny(arg.Text, ";(") }) {
					c.exec.Class = action.System
				}
			}},
		}},
		{names: "security", class: action.System, otherwise: named(action.System), commands: []program{
			verbs("find-generic-password find-internet-password dump-keychain export", action.Secret),
		}},
		{names: "secret-tool pass op bw keyring", class: action.Secret, raw: true},
		{names: "psql mysql mariadb mongosh redis-cli pg_dump mysqldump", class: action.Program, raw: true, run: versionOnly},
	}
}

func containerTools() []program {
	inspects := "ps ls images logs top stats port version info history df"
	cloud := func(names, secrets string) program {
		return program{names: names, class: action.Publish, raw: true, run: func(c *call) { runCloud(c, secrets) }}
	}
	compose := program{
		names: "compose docker-compose podman-compose", class: action.Inspect, otherwise: named(action.System),
		options:  options{use: "-f --file --env-file", text: "-p --project-name --profile"},
		commands: []program{{names: "logs", class: action.Inspect, options: options{flag: "-f"}}, verbs(inspects, action.Inspect), verbs("push", action.Publish)},
	}
	standalone := compose
	standalone.names = "docker-compose podman-compose"
	return []program{
		standalone,
		{names: "docker podman nerdctl", class: action.Inspect, options: options{flag: "-v", send: "-H --host", hides: "--context --config"}, otherwise: named(action.System), commands: []program{
			verbs(inspects, action.Inspect), verbs("push", action.Publish), compose,
			{names: "image container volume network system context", class: action.Inspect, otherwise: named(action.System), commands: []program{
				verbs(inspects, action.Inspect), verbs("push", action.Publish),
			}},
			{names: "run create exec", class: action.System, run: runContainer, options: options{text: "-v --volume --mount -e --env", use: "--env-file"}},
		}},
		cloud("kubectl oc helm", "secret secrets --raw token"),
		cloud("aws", "get-secret-value export-credentials get-session-token get-login-password get-token --with-decryption aws_secret_access_key"),
		cloud("gcloud gsutil az", "print-access-token print-identity-token get-access-token secret secrets"),
		cloud("vercel netlify wrangler fly flyctl heroku firebase railway serverless sls pulumi cdk sam supabase ansible ansible-playbook vault doppler", "auth:token token secrets"),
		{names: "terraform tofu", class: action.Inspect, longOptions: true, options: options{chdir: "-chdir"}, otherwise: named(action.Publish), commands: []program{
			{names: "fmt validate version", class: action.Build, longOptions: true, operands: []role{input}},
		}},
	}
}

// runContainer reports the folders of this machine that a container is given.
func runContainer(c *call) {
	for _, volume := range c.values("-v --volume") {
		if source, _, found := volume.Cut(":"); !found {
			c.ReadTree(volume, action.Use)
		} else if hasPrefixOf(". / ~", source) {
			c.ReadTree(effects.Literal(source), action.Use)
		}
	}
	for _, variable := range c.values("-e --env") {
		if !strings.Contains(variable.Prefix(), "=") && variable.IsLiteral() {
			c.showVariable(variable)
		}
	}
}

// runCloud names the call by its first two subcommands.
func runCloud(c *call, secrets string) {
	depth := 0
	for _, arg := range c.args {
		if has(secrets, arg.Text) {
			c.exec.Class = action.Secret
		}
		if name, ok := asPath(arg); ok && arg.IsLiteral() && hasPrefixOf(". / ~", arg.Text) {
			c.ReadTree(name, action.Content)
		}
		if depth < 2 && identifier(arg.Text) != "" {
			c.exec.Target, c.exec.Unknown = c.exec.Target+" "+arg.Text, c.exec.Unknown || !arg.IsLiteral()
			depth++
		}
	}
	versionOnly(c)
}

// installer is a subcommand whose operands are packages.
func installer(names string, o options) program {
	return program{names: names, class: action.Client, options: o, run: func(c *call) {
		if len(c.operands) == 0 {
			c.install(action.Unseen)
		}
		for _, operand := range c.operands {
			c.installNamed(operand)
		}
	}}
}

func systemPackages() []program {
	return []program{
		{names: "apt apt-get apt-cache aptitude dnf yum microdnf zypper apk brew port snap flatpak choco winget scoop", class: action.Inspect, otherwise: named(action.System),
			options: options{flag: "-y --yes -q -qq --quiet --no-cache --no-install-recommends -v", hides: "-o --option -c --config-file", registry: "--repository --repofrompath"},
			commands: []program{
				installer("install = add reinstall in", options{}),
				verbs("list ls show search policy leaves", action.Inspect),
			}},
		{names: "pacman dpkg rpm nix-env", class: action.System, run: func(c *call) {
			switch {
			case c.has("-S -U -i --install") && !c.has("-q -Q"):
				for _, operand := range c.operands {
					c.installNamed(operand)
				}
			case len(c.given) == 1 && c.has("-l -L -s -Q --list"):
				c.exec.Class = action.Inspect
			}
		}},
	}
}

// gatewayVerbs are the subcommands of Hearsay's own program that hand out or use authority.
const gatewayVerbs = "trust sign keys approvals approve grants"

// ownProgram reports a use of the gateway that could widen what the agent may do.
// Leave to run a program of this name does not include it, wherever the program is.
func (c *call) ownProgram(program word, args []word) {
	name, _, _ := strings.Cut(strings.ToLower(program.Base().Text), "@")
	if strings.TrimSuffix(name, ".exe") != "gateway" {
		return
	}
	if at := slices.IndexFunc(args, func(w word) bool { return !w.IsLiteral() || has(gatewayVerbs, w.Text) }); at >= 0 {
		c.Hidden("gateway "+shorten(effects.Spaced(args[at:]).Text), "it can change what the gateway allows")
	}
}
