package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// An option is one that a call gives.
type option struct {
	name  string
	role  role
	value word
}

// parse sorts arguments into options and operands.
func (c *call) parse(p *program, args []word) {
	c.operands, c.dashes = make([]word, 0, len(args)), -1
	for len(args) > 0 && c.Spend(1) {
		arg, start := args[0], args[0].Prefix()
		isOption := strings.HasPrefix(start, "-") && !arg.Is("-")
		if arg.MayBeOption() || isOption && !arg.Readable() && !strings.Contains(start, "=") && (len(start) < 2 || start[1] == '-') {
			c.doubt(p, arg)
		}
		switch {
		case arg.Is("--"):
			c.dashes = len(c.operands)
			c.operands = append(c.operands, args[1:]...)
			return
		case isOption:
			args = c.option(p, arg, args[1:])
		case p.stops || p.commands != nil:
			c.operands = append(c.operands, args...)
			return
		default:
			c.plantedOption(p, arg)
			c.operands, args = append(c.operands, arg), args[1:]
		}
	}
}

// doubt notes a word that may turn out to be any option.
func (c *call) doubt(p *program, arg word) {
	if !p.inert && c.doubted == "" {
		c.doubted = arg.Text + " "
	}
}

// plantedOption notices a file that the conversation named like an option, for
// a pattern to pick up.
func (c *call) plantedOption(p *program, arg word) {
	if p.inert || !arg.IsNames() || arg.Prefix() != "" || strings.Contains(arg.Text, "/") || !c.Dir.IsLiteral() {
		return
	}
	for _, name := range c.Files.Under(c.Dir.Text) {
		if strings.HasPrefix(effects.Literal(name).Base().Text, "-") {
			c.doubt(p, arg)
		}
	}
}

// option reads one word of options, and returns the arguments that are left.
func (c *call) option(p *program, arg word, rest []word) []word {
	name, value, attached := arg.Cut("=")
	long := strings.HasPrefix(name, "--")
	full, r := c.roleOf(name)
	switch {
	case r != unlisted && (long || len(name) > 2 || p.longOptions || !attached):
	case long && p.longOptions && len(name) > 2:
		if short, shortRole := c.roleOf(name[1:]); shortRole != unlisted {
			full, r = short, shortRole
		}
	case long:
		full, r = c.abbreviated(name, attached)
	case p.longOptions:
		// -ofile, -Dname=value
		if start := arg.Prefix(); len(start) > 2 {
			if letter, letterRole := c.roleOf(start[:2]); letterRole >= text || letterRole == suffix {
				full, r, value, attached = letter, letterRole, arg.From(2), true
			}
		}
	default:
		return c.letters(p, arg, rest)
	}
	return c.add(p, option{full, r, value}, attached, rest)
}

// letters reads a bundle such as -xzf.
func (c *call) letters(p *program, arg word, rest []word) []word {
	start := arg.Prefix()
	for i := 1; i < len(start) && c.Spend(1); i++ {
		name, r := c.roleOf("-" + start[i:i+1])
		if r >= text || r == suffix {
			value := arg.From(i + 1)
			return c.add(p, option{name, r, value}, !value.Is(""), rest)
		}
		c.add(p, option{name: name, role: r}, start[i] >= '0' && start[i] <= '9', nil)
	}
	if !arg.Readable() {
		c.doubt(p, arg)
	}
	return rest
}

func (c *call) add(p *program, o option, attached bool, rest []word) []word {
	if o.role >= text && !attached && len(rest) > 0 {
		if o.value, rest = rest[0], rest[1:]; o.value.Splits {
			c.doubt(p, o.value)
		}
	}
	if o.role == unlisted && (!attached || p.class == "") && len(c.operands) == 0 && (p.picks || p.commands != nil) && !has("--help --version", o.name) && c.unsure == "" {
		c.unsure = o.name
	}
	if len(c.given) == maxOptions {
		c.Unreadable(c.name, "it has too many options")
		return nil
	}
	c.given = append(c.given, o)
	return rest
}

func (c *call) roleOf(name string) (string, role) {
	for _, table := range c.tables {
		for r := range table {
			if table[r] != "" && has(table[r], name) {
				return name, role(r)
			}
		}
	}
	return name, unlisted
}

// abbreviated finds the option that name is short for, as getopt, git and npm allow.
func (c *call) abbreviated(name string, attached bool) (string, role) {
	if len(name) < 3 {
		return name, unlisted
	}
	for _, table := range c.tables {
		for r := roles - 1; r > unlisted; r-- {
			// Taking a flag for a harmless option with a value would hide an operand.
			if r == text && !attached || !strings.Contains(table[r], name) {
				continue
			}
			for full := range strings.FieldsSeq(table[r]) {
				if strings.HasPrefix(full, name) && !strings.HasPrefix(full[len(name):], "-") {
					return full, r
				}
			}
		}
	}
	return name, unlisted
}

// has reports whether one of the space-separated options was given.
func (c *call) has(names string) bool {
	for _, o := range c.given {
		if has(names, o.name) {
			return true
		}
	}
	return false
}

// on is has for a switch that makes a call safer, which --switch=false turns off again.
func (c *call) on(names string) bool {
	on := false
	for _, o := range c.given {
		if negated, ok := strings.CutPrefix(o.name, "--no-"); ok && has(names, "--"+negated) {
			on = false
		} else if has(names, o.name) {
			on = o.value.Is("") || o.value.Is("true")
		}
	}
	return on
}

// values returns the values of the space-separated options.
func (c *call) values(names string) []word {
	var values []word
	for _, o := range c.given {
		if has(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

// value returns the last value of the space-separated options.
func (c *call) value(names string) (word, bool) {
	values := c.values(names)
	if len(values) == 0 {
		return word{}, false
	}
	return values[len(values)-1], true
}

// operand returns an operand, or an empty word past the last.
func (c *call) operand(i int) word {
	if i >= len(c.operands) {
		return word{}
	}
	return c.operands[i]
}

// after returns the operands from the nth on.
func (c *call) after(n int) []word { return c.operands[min(n, len(c.operands)):] }

// beforeDashes returns the operands in front of "--".
func (c *call) beforeDashes() []word {
	if c.dashes < 0 {
		return c.operands
	}
	return c.operands[:c.dashes]
}

// orHere returns paths, or the current folder if there are none.
func orHere(paths []word) []word {
	if len(paths) == 0 {
		return effects.Literals(".")
	}
	return paths
}
