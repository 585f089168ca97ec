package effects

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/address"
)

// rootAlias stands for the absolute path of a workspace that nobody announced.
const rootAlias = "/<workspace>"

// A Place is where one command runs.
type Place struct {
	*Log
	// Dir is resolved.
	Dir Word
	// Doubtful says that the command may well not run at all.
	Doubtful bool
	// Sure lists files that are whole if this command runs, although the writes
	// that made them so were doubtful.
	Sure []string
	// Through holds the words of the command that starts this one for each of its files, as find -exec does.
	Through []string
}

// Resolve cleans a path against the current folder.
func (p *Place) Resolve(name Word) Word {
	dir := p.Dir
	if start := name.Prefix(); p.Workspace.Root == "" && (start == rootAlias || strings.HasPrefix(start, rootAlias+"/")) {
		dir, name = Literal("."), Literal(".").Concat(name.From(len(rootAlias)))
	} else if p.isAbsolute(start) {
		dir = Literal("/")
	}
	switch {
	case name.IsUnknown():
		return name
	case dir.IsUnknown():
		return Unknown(name.Text)
	case name.IsLiteral() && dir.IsLiteral():
		if p.climbsLink(dir.Text, name.Text) {
			return Unknown(name.Text)
		}
		return Literal(p.Workspace.Resolve(dir.Text, name.Text))
	}
	if mayClimb(dir.asPattern() + "/" + name.asPattern()) {
		return Unknown(name.Text)
	}
	workspace := p.Workspace
	workspace.Home = quote(workspace.Home)
	pattern := workspace.Resolve(dir.asPattern(), name.asPattern())
	text := strings.ReplaceAll(pattern, escape, "")
	if !hasWildcard(pattern) {
		return Literal(text)
	}
	resolved := Word{Text: text, pattern: pattern, certainty: names}
	if p.isAbsolute(text) {
		resolved.known = 1
	}
	if !doublestar.ValidatePattern(resolved.doublestar()) {
		return Unknown(name.Text)
	}
	return resolved
}

func (p *Place) isAbsolute(name string) bool {
	return name != "" && (name[0] == '/' || name[0] == '~' || len(name) > 2 && name[1] == ':' && (name[2] == '/' || name[2] == '\\'))
}

func (w Word) doublestar() string { return strings.ReplaceAll(w.pattern, escape, `\`) }

func hasWildcard(pattern string) bool {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case escape[0]:
			i++
		case '*', '?', '[':
			return true
		}
	}
	return false
}

// mayClimb reports whether cleaning a pattern would hide how far up it reaches:
// "**/.." may climb from no depth at all, and older shells let ".*" match "..".
func mayClimb(pattern string) bool {
	deep := false
	for pattern != "" {
		var segment string
		segment, pattern, _ = strings.Cut(pattern, "/")
		deep = deep || strings.Contains(segment, "**")
		if segment == ".." {
			if deep {
				return true
			}
			continue
		}
		if strings.ReplaceAll(segment, "*", "") == ".." {
			return true
		}
		if pattern != "" && strings.HasPrefix(segment, ".") {
			if matched, _ := path.Match(segment, ".."); matched {
				return true
			}
		}
	}
	return false
}

// climbsLink reports whether name goes up out of a link that the conversation
// made, where cleaning gives the wrong folder.
func (p *Place) climbsLink(dir, name string) bool {
	if !strings.Contains(name, "..") {
		return false
	}
	at := dir
	if p.isAbsolute(name) {
		at, name = p.Workspace.Resolve(dir, name[:1]), name[1:]
	}
	for segment := range strings.SplitSeq(name, "/") {
		if segment == ".." && (!p.SpendOn(at) || p.isLink(at)) {
			return true
		}
		at = path.Join(at, segment)
	}
	return false
}

// Absolute spells a resolved path so that it means the same in every folder.
func (p *Place) Absolute(resolved Word) Word {
	switch {
	case resolved.IsUnknown() || p.isAbsolute(resolved.Text):
		return resolved
	case resolved.Is("."):
		return Literal(rootAlias)
	}
	return Literal(rootAlias).Join(resolved)
}

// Root is the workspace's root as a resolved path.
func (p *Place) Root() Word {
	if p.Workspace.Root == "" {
		return Literal(".")
	}
	return Literal(p.Workspace.Root)
}

// Inside reports whether a resolved path is known to be in the workspace.
func (p *Place) Inside(resolved Word) bool {
	return !resolved.IsUnknown() && conversation.Within(p.Workspace.Root, resolved.Text)
}

// Exists reports whether a resolved path is surely a folder.
func (p *Place) Exists(resolved Word) bool {
	return resolved.IsLiteral() && (resolved == p.Root() || resolved.Text == "/tmp" || slices.Contains(p.temporary, resolved.Text) ||
		p.Dir.IsLiteral() && resolved.Text != "." && conversation.Within(resolved.Text, p.Dir.Text))
}

// Temporary invents the name that mktemp would pick in a folder.
func (p *Place) Temporary(dir Word) Word {
	name := p.Resolve(dir.Join(Literal("tmp.XXXXXX" + strconv.Itoa(len(p.temporary)))))
	p.temporary = append(p.temporary, name.Text)
	return p.Absolute(name)
}

// Read reports a read of one path.
func (p *Place) Read(name Word, class action.Class) { p.Access(action.Read, class, name, false) }

// ReadTree reports a read of a path and all below it.
func (p *Place) ReadTree(name Word, class action.Class) { p.Access(action.Read, class, name, true) }

// Access reports a read or write, and returns the resolved path. It returns
// false for what is no file: a descriptor, /dev/null, a socket.
func (p *Place) Access(kind action.Kind, class action.Class, name Word, tree bool) (Word, bool) {
	return p.access(action.Action{Kind: kind, Class: class, Tree: tree}, name)
}

// Search reports a read that picks lines or names out of a file or folder.
func (p *Place) Search(name Word, class action.Class, tree bool) {
	p.access(action.Action{Kind: action.Read, Class: class, Tree: tree, Searches: class == action.Content}, name)
}

// access reports a with name as its target.
func (p *Place) access(a action.Action, name Word) (Word, bool) {
	if name.Is("") || !p.SpendOn(name.Text) {
		return name, false
	}
	resolved := p.Resolve(name)
	if p.device(resolved) {
		return resolved, false
	}
	if a.Kind == action.Write && a.Class == action.Content {
		p.Writes++
	}
	if a.Class == action.Remove || a.Effect == action.Empty {
		a.Words = p.Through
	}
	a.Target, a.Unknown = resolved.Text, resolved.IsUnknown()
	switch {
	case a.Unknown:
		a.Why = "its path is only known when it runs"
		if a.Target == "" {
			a.Target = "a computed path"
		}
	case !resolved.IsLiteral():
		a.Target, a.Glob = resolved.doublestar(), true
	}
	if name.Text != a.Target && !a.Unknown {
		a.Names = []string{name.Text}
	}
	p.Report(a)
	return resolved, true
}

// IsDescriptor reports whether a resolved path names an open file or a device
// that holds nothing.
func IsDescriptor(name string) bool {
	device, ok := strings.CutPrefix(name, "/dev/")
	if !ok {
		return false
	}
	if number, ok := strings.CutPrefix(device, "fd/"); ok {
		return strings.Trim(number, "0123456789") == ""
	}
	return slices.Contains([]string{"null", "zero", "full", "random", "urandom", "stdin", "stdout", "stderr", "tty"}, device)
}

func (p *Place) device(resolved Word) bool {
	if !strings.HasPrefix(resolved.Text, "/dev/") {
		return false
	}
	if strings.HasPrefix(resolved.Text, "/dev/tcp/") || strings.HasPrefix(resolved.Text, "/dev/udp/") {
		host, _, _ := strings.Cut(resolved.Text[len("/dev/tcp/"):], "/")
		if resolved.IsUnknown() || strings.ContainsAny(host, "*?[") {
			p.Contact(Unknown(host), action.Send)
		} else {
			p.Contact(Literal(host), action.Send)
		}
		return true
	}
	return resolved.IsLiteral() && IsDescriptor(resolved.Text)
}

// Contact reports a connection to a URL or a host.
func (p *Place) Contact(url Word, class action.Class) { p.Report(p.Fetch(url, class)) }

// Fetch returns the action that Contact reports.
func (p *Place) Fetch(url Word, class action.Class) action.Action {
	a := address.URL(p.Workspace, url.Text, class)
	if !url.IsLiteral() {
		// The host stands only if the known part goes on past it.
		_, rest, _ := strings.Cut(url.Prefix(), "://")
		if !strings.ContainsAny(rest, "/?") {
			a.Host = ""
		}
		a.Unknown, a.Why = true, "part of it is only known when it runs"
	}
	if a.Target == "" {
		a.Target, a.Unknown = "a computed address", true
	}
	return a
}
