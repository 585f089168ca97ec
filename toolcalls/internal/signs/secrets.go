package signs

import (
	"path"
	"regexp"
	"strings"
)

var (
	// environment matches the names that languages have for all variables at once.
	environment = regexp.MustCompile(`(?:^|[.:/])(?:environb?|process\.env|env::vars(?:_os)?|getenvironmentvariables|` +
		`env\.(?:to_h|to_hash|to_a|each|inspect|map|toobject)[\w.]*|bun\.env|printenv|get_?env|processinfo\.environment)(?:\.(?:copy|items|values))?$`)
	// These look at one variable, or change the environment, and hand out nothing.
	oneVariable = regexp.MustCompile(`^(?:\[|\?\.|\s*=[^=]|\(\s*[^\s)])`)
	notHandedOn = regexp.MustCompile(`(?:\bin|\} *=|patch\.dict\(|patch\.object\(|\bimport|Object\.assign\()\s*["']?$`)
	// "env=os.environ", "env: {...process.env", "cmd.Env = append(os.Environ()".
	inheriting = regexp.MustCompile(`(?i)env\w*["']?\s*(?::[^=]*)?[:=]\s*(?:\{|dict\(|append\(|\*\*|\s)*$`)

	// A line that loads settings from a file does not get hold of its text.
	loadsSettings = regexp.MustCompile(`(?i)dotenv|env[-_]?file|^(?:source|\.) |\[ +(?:! +)?-[ef] `)
	takesText     = regexp.MustCompile(`(?i)values|parse|read|open|://`)
)

// secrets finds secret files, the gateway's own files, and uses of the whole environment.
func (s *search) secrets(line string, words []word) {
	for _, w := range words {
		s.environment(w)
		if s.IsOwn != nil && strings.ContainsAny(w.text, "./") && s.IsOwn(w.text) {
			s.add(OwnFile, path.Base(w.text))
		}
		name := fileNamedBy(w)
		if name == "" || s.IsSecret == nil || !s.IsSecret(name) {
			continue
		}
		if !loadsSettings.MatchString(line) || takesText.MatchString(line) {
			s.add(SecretFile, path.Base(name))
		}
	}
}

func (s *search) environment(w word) {
	isWhole := w.text == "_env" && w.follows("$") || w.text == "env" && (w.follows("%`") || isPiped(w))
	if !isWhole && (!strings.Contains(w.text, "env") || !environment.MatchString(w.text)) {
		return
	}
	switch {
	case oneVariable.MatchString(w.after) || notHandedOn.MatchString(w.before):
	case w.isString() && w.text != "printenv" && !strings.Contains(w.text, "/"):
	case inheriting.MatchString(w.before) || strings.HasPrefix(w.text, "...") || w.follows("*"):
		s.add(InheritedEnvironment, "")
	default:
		s.add(Environment, "")
	}
}

// isPiped knows "env | curl" and "$(env)".
func isPiped(w word) bool {
	isPipe := strings.HasPrefix(w.after, " | ") && (w.before == "" || w.follows(quotes))
	return isPipe || strings.HasSuffix(w.before, "$(") && w.precedes(")")
}

// fileNamedBy returns the path that a word may be, or "" if it is code, as
// "user.key" and "command().env" are.
func fileNamedBy(w word) string {
	name := strings.ReplaceAll(w.text, `\`, "/")
	name = name[strings.LastIndexAny(name, "@:")+1:]
	name = strings.TrimRight(name, ".")
	switch {
	case name == "" || name == ".key" || name == "process.env" || strings.HasSuffix(name, "meta.env") || w.precedes("("):
		return ""
	case strings.HasPrefix(name, "/."):
		// It follows a variable, as in "${HOME}/.npmrc", which may be home.
		return "~" + name
	case strings.HasPrefix(name, "home/.") && w.follows("$"):
		return "~" + name[len("home"):]
	case strings.HasPrefix(name, "//"):
		return ""
	case strings.Contains(name, "/"):
		return name
	case strings.HasPrefix(name, "."):
		if w.follows(")]?!") || w.before == "" && !w.precedes("\n") {
			return ""
		}
		return name
	case w.isString() && strings.ContainsAny(name, "._") || strings.HasPrefix(w.text, "@"):
		return name
	}
	return ""
}
