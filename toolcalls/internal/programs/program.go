// Package programs knows what programs do with their arguments.
//
// Each family has a table. An entry gives a program's class and says what its
// options and operands are; a function does what a table cannot say. A program
// without an entry is reported as such, and is never taken to be harmless.
package programs

import (
	"slices"
	"strings"
	"sync"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

type word = effects.Word

// A Context is what a program starts with.
type Context struct {
	effects.Place
	Stdin effects.Stream
	// Vars are set for this program alone.
	Vars []Variable
	// Isolated says that the shell's exported variables may not reach the program.
	Isolated bool
	Shell    Shell
}

// A Variable is an environment variable.
type Variable struct {
	Name  string
	Value word
}

// A Shell analyses shell source that a program starts, and returns its output.
type Shell interface {
	Run(Context, Script) effects.Stream
}

// A Script is shell source with its parameters.
type Script struct {
	Source string
	// Name is $0.
	Name word
	Args []word
	// Origin names the file or option that Source is from, if it is not the command's
	// own text. Such source may be a fragment, or an old version with a mistake in it.
	Origin string
	// Tracing says that the shell prints what it expands.
	Tracing bool
	// Zsh says that the shell is zsh, which expands more than bash.
	Zsh bool
}

// A role is what a program does with an option or an operand.
type role uint8

const (
	// unlisted is an option that the entry does not name.
	unlisted role = iota

	// These options take no value.

	flag
	// suffix takes a value only if it is attached, as in sed -i.bak.
	suffix
	// hides makes the program do something that its words do not show.
	hides
	destroys
	publishes

	// These take a value.

	text
	read
	readTree
	list
	listTree
	use
	// input is used by a build tool, if it looks like a path at all.
	input
	write
	writeTree
	touch
	remove
	get
	send
	// runs is a shell command.
	runs
	// loads is a file or module of code.
	loads
	// reports is a reporter or a format, which is code if it is given by its path.
	reports
	// sets is NAME=VALUE for the environment.
	sets
	chdir
	// registry is another place to get packages from.
	registry
	// installs is a package.
	installs

	roles
)

// options lists, for each role, the options that have it, parted by spaces.
type options [roles]string

// An ecosystem says how packages are named, and which registry has a tool.
type ecosystem uint8

const (
	generic ecosystem = iota
	npm
	pypi
)

// A program is an entry of a table, or a subcommand of one.
type program struct {
	// names are parted by spaces. A subcommand with aliases has "proper = alias alias".
	names string
	// class is empty for a wrapper, which has no action of its own.
	class   action.Class
	options options
	// shared are the options that the program has in common with others.
	shared *options
	// operands gives each operand's role. The last one goes for the rest.
	operands []role
	// commands are the subcommands, which also take the program's own options.
	commands []program
	// otherwise handles a first operand that is no subcommand.
	otherwise *program
	// run does what the fields cannot say.
	run func(*call)

	ecosystem ecosystem
	// tool marks a development tool that the ecosystem's registry has under this name.
	tool bool
	// inert says that no option does harm, so that an unknown word does none.
	inert bool
	// picks says that the first operand decides what runs. An unlisted option
	// before it might take it for a value.
	picks bool
	// stops says that options end at the first operand.
	stops bool
	// raw says that run reads the arguments itself.
	raw bool
	// longOptions says that one dash starts a long option, not a bundle of letters.
	longOptions bool
	// ownOptions says that subcommands do not take the program's options.
	ownOptions bool
	// filters says that the output is some of the lines of the input.
	filters bool
}

var index struct {
	once     sync.Once
	programs map[string]*program
}

// lookup builds the tables at first use, which keeps start-up cheap.
func lookup(name string) *program {
	index.once.Do(func() {
		all := tables()
		index.programs = make(map[string]*program, 3*len(all))
		for i := range all {
			for name := range strings.FieldsSeq(all[i].names) {
				index.programs[name] = &all[i]
			}
		}
	})
	if p, ok := index.programs[name]; ok {
		return p
	}
	// python3.12, pip3, gcc-13, clang-format-17
	if base := strings.TrimRight(name, "0123456789.-"); has("python pypy pip ruby php perl lua gcc g++ clang clang++ clang-format clang-tidy", base) {
		return index.programs[base]
	}
	return nil
}

func tables() []program {
	return slices.Concat(
		textTools(), fileTools(), searchTools(), languages(), archivers(), wrappers(), shells(), interpreters(),
		[]program{git()}, forges(), networkClients(), systemTools(), containerTools(), systemPackages(), taskRunners(),
		nodeManagers(), nodeTools(), pythonManagers(), pythonTools(), pythonServers(),
		goTools(), rustTools(), rubyTools(), phpTools(),
		jvmTools(), dotnetTools(), nativeTools(), otherToolchains(), linters(),
	)
}

// Knows reports whether a program has an entry.
func Knows(name string) bool { return lookup(strings.ToLower(name)) != nil }

// has reports whether item is one of the space-separated words.
func has(words, item string) bool {
	for at := 0; item != "" && at < len(words); at++ {
		found := strings.Index(words[at:], item)
		if found < 0 {
			break
		}
		at += found
		end := at + len(item)
		if (at == 0 || words[at-1] <= ' ') && (end == len(words) || words[end] <= ' ') {
			return !strings.ContainsAny(item, " \t\n")
		}
	}
	return false
}

// hasPrefixOf reports whether name starts with one of the space-separated prefixes.
func hasPrefixOf(prefixes, name string) bool {
	for prefix := range strings.FieldsSeq(prefixes) {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}
