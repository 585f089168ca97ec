package manifest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/jsonpiece"
)

// A jsonManifest describes a manifest whose dependencies are pairs of strings.
type jsonManifest struct {
	// sections hold dependencies, and sources say where they come from.
	sections, sources map[string]bool
	// dependency reads a pair that is known to be one.
	dependency func(key, value string) []entry
	// resembles reports whether a pair may be one. Settled says that its
	// neighbours suggest another section.
	resembles func(key, value string, settled bool) bool
}

func (m jsonManifest) format() format {
	return format{entries: m.whole, edit: m.edit, comments: []string{"//"}}
}

func (m jsonManifest) whole(text string, _ bool) []entry {
	piece, ok := jsonpiece.Read(text, false)
	if !ok || piece.Closed > 0 || len(piece.Open) > 0 {
		return []entry{opaque(text)}
	}
	return m.entries(piece, true, nil)
}

func (m jsonManifest) edit(before, after string) []entry {
	_, outside := jsonpiece.Read(before, false)
	_, inside := jsonpiece.Read(before, true)
	var entries []entry
	readable := false
	for _, inString := range []bool{false, true} {
		old, oldOK := jsonpiece.Read(before, inString)
		piece, ok := jsonpiece.Read(after, inString)
		// Text that reads well outside a string is taken so, whatever it replaces.
		if !ok || !oldOK && (outside || inside) && (inString || !strings.Contains(after, `"`)) || inString && before == "" && readable {
			continue
		}
		readable = true
		settled := map[int]bool{}
		for _, s := range old.Strings {
			if len(s.Path) == 0 && s.HasKey && (commonKeys[s.Key] || isProse(s.Text)) && !versionRange.MatchString(s.Text) {
				settled[s.Closed] = true
			}
		}
		entries = append(entries, added(m.entries(old, false, settled), m.entries(piece, false, settled))...)
		// What follows the fragment may have moved to another section.
		if !slices.Equal(old.Open, piece.Open) || old.Closed != piece.Closed {
			if len(piece.Open) == 0 || m.matters(piece.Open) || slices.Contains(piece.Open, "") {
				entries = append(entries, opaque(after))
			}
		}
	}
	if !readable {
		return []entry{opaque(after)}
	}
	return entries
}

func (m jsonManifest) matters(path []string) bool {
	return slices.ContainsFunc(path, func(key string) bool { return m.sections[key] || m.sources[key] })
}

func (m jsonManifest) entries(piece jsonpiece.Piece, whole bool, settled map[int]bool) []entry {
	var entries []entry
	for _, s := range piece.Strings {
		var found []entry
		// A fragment that is a whole object may be the whole file, or one section of it.
		placed := whole || slices.ContainsFunc(s.Path, func(key string) bool { return key != "" })
		switch {
		case slices.ContainsFunc(s.Path, func(key string) bool { return m.sources[key] }) || m.sources[s.Key]:
			found = []entry{opaque(s.Key + " " + s.Text)}
		case m.matters(s.Path) && s.HasKey && !s.Cut:
			found = m.dependency(s.Key, s.Text)
		case m.matters(s.Path) || !placed && (!s.HasKey || s.Cut):
			if mayBeNameOrSource(s) {
				found = []entry{opaque(s.Key + " " + s.Text)}
			}
		case placed && (whole || !fetchedSource.MatchString(s.Text) || s.Key == "url"):
		case placed || m.resembles(s.Key, s.Text, settled[s.Closed] || len(s.Path) > 0):
			found = m.dependency(s.Key, s.Text)
		}
		for _, e := range found {
			if !m.matters(s.Path) {
				e.place = fmt.Sprint(s.Closed, s.Path)
			}
			entries = append(entries, e)
		}
	}
	return entries
}

var (
	// npm drops the words of a range that it cannot read.
	versionRange  = regexp.MustCompile(`^\s*(?:[~^<>=v\s]*(?:\d+|[xX*])(?:\.|\s|\||$|-)|$)`)
	looseRange    = regexp.MustCompile(`(?:^|[\s|])[~^<>=v]*(?:\d+|[xX*])(?:\.[\dxX*]|[\s|]|$)`)
	dottedVersion = regexp.MustCompile(`^[~^<>=v\s]*\d+\.[\dx*][\w.+-]*$`)
	fetchedSource = regexp.MustCompile(`(?i)^\s*(?:npm|jsr|git|github|gitlab|gist|bitbucket|ssh|git\+\w+|patch|exec):|^git@|^\S+\.(?:tgz|tar\.gz|git)(?:#.*)?$|@https?:`)
	hostedSource  = regexp.MustCompile(`(?i)^\s*https?:|^\s*[\w-]+/[\w.-]+(?:#.*)?\s*$`)
	projectFile   = regexp.MustCompile(`^(?:dist|src|lib|build|bin|out|types|esm|cjs|test|tests|scripts)/`)
	npmName       = regexp.MustCompile(`^(?:\*\*/)?(?:@[\w.-]+/)?\w[\w.-]*(?:[@/>].*)?$`)
	wellKnownTags = set("latest next beta alpha canary rc stable nightly experimental")

	// versionKeys have a version for a value and are not packages.
	versionKeys = set("version node npm pnpm yarn bun vscode")
	commonKeys  = set(`name version description main module types typings type license author homepage bugs repository browser bin exports style source
		import require default packageManager test build start dev lint format fmt check typecheck clean watch serve preview prepare coverage
		pretest posttest prebuild postbuild preinstall postinstall prepublishOnly prepack release generate e2e docs`)
)

func isProse(text string) bool {
	return strings.Contains(strings.TrimSpace(text), " ") && !versionRange.MatchString(text) && !fetchedSource.MatchString(text) && !hostedSource.MatchString(text)
}

// mayBeNameOrSource judges a string that is cut or has lost its key.
func mayBeNameOrSource(s jsonpiece.String) bool {
	if s.HasKey && commonKeys[s.Key] && !fetchedSource.MatchString(s.Text) && !hostedSource.MatchString(s.Text) {
		return false
	}
	return s.HasKey || !isProse(s.Text) && !dottedVersion.MatchString(s.Text) && !strings.HasPrefix(s.Text, " ")
}

var npm = jsonManifest{
	sections: set(`dependencies devDependencies peerDependencies optionalDependencies overrides resolutions catalog catalogs
		packageExtensions configDependencies`),
	dependency: npmDependency,
	resembles: func(key, value string, settled bool) bool {
		switch {
		case !npmName.MatchString(key) && !strings.HasPrefix(key, "@"):
			return false
		case fetchedSource.MatchString(value):
			return true
		case hostedSource.MatchString(value):
			return !projectFile.MatchString(value) && (!settled || !commonKeys[key])
		case versionRange.MatchString(value):
			return !versionKeys[key] && (value != "" || !commonKeys[key])
		case wellKnownTags[value]:
			return !commonKeys[key] || value == "latest"
		case commonKeys[key] || settled || key != strings.ToLower(key):
			return false
		}
		return !isProse(value) || looseRange.MatchString(value)
	},
}

// npmDependency returns the package that is really fetched.
func npmDependency(key, value string) []entry {
	value = strings.TrimSpace(value)
	protocol, rest, _ := strings.Cut(value, ":")
	switch strings.ToLower(protocol) {
	case "workspace", "catalog":
		return nil
	case "npm", "jsr":
		return []entry{named(withoutVersion(strings.TrimPrefix(rest, "/")))}
	case "file", "link", "portal":
		if !strings.HasPrefix(rest, "/") && !strings.HasPrefix(rest, "~") && !archive.MatchString(rest) {
			return nil
		}
	}
	switch {
	case isLocal(value):
		return nil
	case strings.ContainsAny(value, ":/") && !isProse(value) || archive.MatchString(value):
		return []entry{named(value)}
	}
	return []entry{named(withoutVersion(strings.TrimPrefix(key, "**/")))}
}

func withoutVersion(spec string) string {
	if at := strings.IndexByte(spec[min(1, len(spec)):], '@'); at >= 0 {
		return spec[:at+1]
	}
	return spec
}

var composerName = regexp.MustCompile(`^[\w.-]+/[\w.-]+$`)

var composer = jsonManifest{
	sections: set("require require-dev"),
	sources:  set("repositories"),
	dependency: func(key, value string) []entry {
		switch {
		case key == "url":
			return []entry{opaque(value)}
		case composerName.MatchString(key):
			return []entry{named(key)}
		}
		return nil
	},
	resembles: func(key, _ string, _ bool) bool { return key == "url" || composerName.MatchString(key) },
}

var deno = jsonManifest{
	sections:   set("imports scopes"),
	sources:    set("importMap"),
	dependency: npmDependency,
	resembles: func(_, value string, _ bool) bool {
		return fetchedSource.MatchString(value) || strings.HasPrefix(strings.ToLower(value), "http")
	},
}
