package programs

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

func runSed(c *call) {
	const inPlace = "-i -I --in-place"
	// BSD sed takes the backup suffix as a word of its own: -i '' or -i .bak.
	if backup, ok := c.value(inPlace); ok && backup.Is("") && len(c.operands) > 1 {
		if first := c.operands[0]; first.Is("") || first.IsLiteral() && has(".bak .orig .tmp .backup", first.Text) {
			c.operands = c.operands[1:]
		}
	}
	source, files := c.programText("-e --expression")
	script := sedScript{call: c, text: source.Text}
	if !script.follow() {
		c.Hidden(c.name+" "+shorten(source.Text), "its program cannot be made out")
	}
	for _, name := range files {
		if c.apply(read, "", name); c.has(inPlace) {
			c.exec.Class = action.Files
			if c.keepsNoLine(source) {
				c.Empty(name)
			}
			if !c.replacesText(source, name) {
				c.editInPlace(name, inPlace)
			}
		}
	}
}

// dropsEveryLine matches the usual ways to have sed delete or blank all lines.
var dropsEveryLine = regexp.MustCompile(`^\s*(?:(?:1\s*,\s*\$|/\^?(?:\.\*?)?/)?\s*d|Q|s.\^?\.\*\$?\W\Wg?)\s*;?\s*$`)

// keepsNoLine reports whether a sed program leaves nothing of its input.
func (c *call) keepsNoLine(source word) bool {
	printsNothing := c.has("-n --quiet --silent") && !strings.ContainsAny(source.Text, "pP")
	return printsNothing || dropsEveryLine.MatchString(source.Text)
}

// plainSubstitution is one s command whose two parts mean only themselves, in every dialect.
var plainSubstitution = regexp.MustCompile(`^s/([\w ,:;='"<>@#%!-]+)/([^/\\&\n]*)/(g?)$`)

// replacesText follows such a command through a file whose whole text is known.
func (c *call) replacesText(source, name word) bool {
	parts := plainSubstitution.FindStringSubmatch(source.Text)
	isPlain := !slices.ContainsFunc(c.given, func(o option) bool { return !has("-e -E -r", o.name) && (o.name != "-i" || !o.value.Is("")) })
	resolved := c.Resolve(name)
	if parts == nil || !isPlain || !source.IsLiteral() || !resolved.IsLiteral() || c.Doubtful {
		return false
	}
	file, _ := c.Lookup(resolved.Text)
	if !file.Whole {
		return false
	}
	for _, text := range slices.Backward(file.Texts) {
		if len(text)+strings.Count(text, parts[1])*len(parts[2]) > effects.MaxText {
			return false
		}
		var changed strings.Builder
		for line := range strings.Lines(text) {
			changed.WriteString(strings.Replace(line, parts[1], parts[2], map[string]int{"": 1, "g": -1}[parts[3]]))
		}
		c.WriteStream(name, effects.Stream{Text: effects.Literal(changed.String())}, false)
	}
	return true
}

// A sedScript is read for the commands that open files or run programs.
type sedScript struct {
	*call
	text string
}

// follow reports false if the script is not understood.
func (s *sedScript) follow() bool {
	for {
		if s.text = strings.TrimLeft(s.text, " \t\n;}"); s.text == "" {
			return true
		}
		if !s.addresses() || s.text == "" {
			return false
		}
		command := s.text[0]
		s.text = s.text[1:]
		switch command {
		case '{', '=', 'd', 'D', 'g', 'G', 'h', 'H', 'n', 'N', 'p', 'P', 'x', 'z', 'F':
		case 'l', 'q', 'Q':
			s.text = strings.TrimLeft(s.text, " 0123456789")
		case '#':
			s.until("\n")
		case ':', 'b', 't', 'T':
			s.text = strings.TrimLeft(s.text, " \t")
			s.until("\n; \t}")
		case 'a', 'i', 'c':
			s.text = s.text[closing(s.text, 0, '\n'):]
		case 'r', 'R':
			s.Read(s.restOfLine(), action.Content)
		case 'w', 'W':
			s.Write(s.restOfLine())
		case 'e':
			s.executes(s.restOfLine())
		case 's', 'y':
			if !s.substitution(command) {
				return false
			}
		default:
			return false
		}
	}
}

func (s *sedScript) until(ends string) string {
	end := strings.IndexAny(s.text, ends)
	if end < 0 {
		end = len(s.text)
	}
	taken := s.text[:end]
	s.text = s.text[end:]
	return taken
}

func (s *sedScript) restOfLine() word { return effects.Literal(strings.TrimLeft(s.until("\n"), " \t")) }

func (s *sedScript) executes(command word) {
	if command.Is("") {
		command = effects.Unknown("its input")
	}
	s.runsThrough(s.name+" e", command)
}

func (s *sedScript) addresses() bool {
	for {
		s.text = strings.TrimLeft(s.text, "0123456789$,~+! \t")
		if strings.HasPrefix(s.text, `\`) && len(s.text) > 1 {
			s.text = s.text[1:]
		} else if !strings.HasPrefix(s.text, "/") {
			return true
		}
		if !s.regexp() {
			return false
		}
		s.text = strings.TrimLeft(s.text[1:], "IM")
	}
}

// regexp skips from an opening delimiter to the closing one.
func (s *sedScript) regexp() bool {
	end := regexpEnd(s.text, s.text[0])
	if end < 0 {
		return false
	}
	s.text = s.text[end:]
	return true
}

// regexpEnd finds the delimiter that closes the expression which text opens
// with one. Inside brackets a delimiter is an ordinary character.
func regexpEnd(text string, delimiter byte) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case delimiter:
			return i
		case '\\':
			i++
		case '[':
			if i++; strings.HasPrefix(text[i:], "^") {
				i++
			}
			for first := i; i < len(text) && (i == first || text[i] != ']'); i++ {
				if end := strings.Index(text[i:min(i+12, len(text))], ":]"); strings.HasPrefix(text[i:], "[:") && end > 0 {
					i += end + 1
				} else if strings.HasPrefix(text[i:], "[.") && strings.HasPrefix(text[min(i+3, len(text)):], ".]") || strings.HasPrefix(text[i:], "[=") {
					return -1
				}
			}
		}
	}
	return -1
}

func (s *sedScript) substitution(command byte) bool {
	if s.text == "" || s.text[0] == '\\' || s.text[0] == '\n' {
		return false
	}
	if command == 'y' {
		s.text = s.text[closing(s.text, 1, s.text[0]):]
	} else if !s.regexp() {
		return false
	}
	if s.text == "" {
		return false
	}
	end := closing(s.text, 1, s.text[0])
	if end == len(s.text) {
		return false
	}
	for s.text = s.text[end+1:]; ; s.text = s.text[1:] {
		switch s.text = strings.TrimLeft(s.text, "gpiImM0123456789 \t"); {
		case strings.HasPrefix(s.text, "e"):
			s.executes(word{})
		case strings.HasPrefix(s.text, "w"):
			s.text = s.text[1:]
			s.Write(s.restOfLine())
			return true
		default:
			return true
		}
	}
}
