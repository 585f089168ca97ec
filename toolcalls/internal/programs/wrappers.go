package programs

import (
	"slices"
	"strconv"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// wrapper is the entry of a program that runs its operands, after skipping some.
func wrapper(names string, skipped int, o options) program {
	return program{names: names, stops: true, picks: true, options: o, run: func(c *call) { c.wrap(c.after(skipped)) }}
}

func wrappers() []program {
	return []program{
		wrapper("nohup setsid chronic unbuffer busybox noglob nocorrect command", 0, options{flag: "-f -w -p"}),
		wrapper("exec", 0, options{flag: "-l"}),
		wrapper("timeout gtimeout", 1, options{flag: "--foreground --preserve-status -v --verbose", text: "-s --signal -k --kill-after"}),
		wrapper("nice ionice", 0, options{flag: "-t", text: "-n --adjustment -c"}),
		wrapper("stdbuf", 0, options{text: "-i -o -e --input --output --error"}),
		wrapper("time gtime", 0, options{flag: "-p -v -l -a --verbose", text: "-f --format", write: "-o --output"}),
		wrapper("caffeinate", 0, options{flag: "-d -i -m -s -u", text: "-t -w"}),
		wrapper("taskset", 1, options{flag: "-c"}),
		wrapper("xvfb-run", 0, options{flag: "-a --auto-servernum", text: "-s --server-args"}),
		wrapper("valgrind", 0, options{flag: "-q -v -s", text: "--tool --leak-check --show-leak-kinds --track-origins --error-exitcode", write: "--log-file --xml-file"}),
		wrapper("ccache sccache", 0, options{flag: "-s --show-stats"}),
		{names: "flock", stops: true, picks: true, options: options{flag: "-n -x -s", text: "-w -E"}, run: func(c *call) {
			if c.apply(touch, "", c.operand(0)); c.operand(1).Is("-c") {
				c.shell(c.operand(2))
			} else {
				c.wrap(c.after(1))
			}
		}},
		{names: "watch", stops: true, picks: true, options: options{flag: "-d -t -c -g -e", text: "-n --interval"}, run: func(c *call) {
			c.shell(effects.Spaced(c.operands))
		}},
		{names: "hyperfine", class: action.Inspect, options: options{
			text: "-w --warmup -r --runs -m -M -n", runs: "-p --prepare -s --setup -c --cleanup --conclude -S --shell --reference",
			hides: "-L --parameter-list -P --parameter-scan", write: "--export-json --export-markdown --export-csv --export-asciidoc --export-orgmode --output", read: "--input",
		}, run: func(c *call) {
			for _, command := range c.operands {
				c.shell(command)
			}
			c.out = effects.Opaque()
		}},
		{names: "env", stops: true, picks: true, run: runEnv, options: options{
			flag: "-i --ignore-environment -0", text: "-u --unset -S --split-string", chdir: "-C --chdir",
		}},
		{names: "cross-env", ecosystem: npm, tool: true, stops: true, picks: true, run: runEnv},
		{names: "sudo doas", class: action.System, stops: true, picks: true, run: runElevated, options: options{
			flag: "-E -H -n -S -k -b -v -l", text: "-u --user -g --group -p", chdir: "-D --chdir",
		}},
		{names: "xargs gxargs", stops: true, picks: true, run: runXargs, options: options{
			flag: "-0 --null -r --no-run-if-empty -t --verbose -x", suffix: "-i --replace", text: "-I -n --max-args -L -P --max-procs -d --delimiter -s", read: "-a --arg-file",
		}},
	}
}

// withAssignments follows the NAME=VALUE words in front of a command, and returns the command.
func (c *call) withAssignments(args []word) []word {
	for len(args) > 0 && strings.Contains(args[0].Prefix(), "=") {
		c.setVariable(args[0])
		args = args[1:]
	}
	return args
}

func runEnv(c *call) {
	c.Isolated = c.Isolated || c.has("-i --ignore-environment -u --unset")
	args := c.operands
	if lines := c.values("-S --split-string"); len(lines) > 0 {
		line := effects.Spaced(lines)
		if !line.IsLiteral() || strings.ContainsAny(line.Text, `\$'"#`) {
			c.runsThrough("env -S", line)
			return
		}
		c.wrap(slices.Concat(effects.Literals("env"), effects.Literals(strings.Fields(line.Text)...), args))
		return
	}
	if args = c.withAssignments(args); len(args) == 0 && c.name == "env" {
		c.exec.Class, c.exec.Why = action.Secret, "it prints the environment"
		return
	}
	c.wrap(args)
}

func runElevated(c *call) {
	c.Isolated = true
	args := c.withAssignments(c.operands)
	if len(args) > 0 {
		c.exec.Target += " " + args[0].Text
	}
	c.wrap(args)
}

func runXargs(c *call) {
	command := c.operands
	if len(command) == 0 {
		command = effects.Literals("echo")
	}
	placeholder, replaces := c.value("-I -i --replace")
	if replaces && placeholder.Is("") {
		placeholder = effects.Literal("{}")
	}
	batches := c.batches(replaces)
	// The command runs any number of times, and reads nothing.
	c.Stdin, c.Doubtful = effects.Opaque(), true
	var out effects.Stream
	for _, batch := range batches {
		if replaces {
			c.wrap(substitute(command, placeholder, batch[0]))
		} else {
			c.wrap(slices.Concat(command, batch))
		}
		out = out.Then(c.out.Some())
	}
	c.out = out
}

// batches returns the groups of items that xargs reads.
func (c *call) batches(wholeLines bool) [][]word {
	unknown := effects.Unknown("(the input of xargs)")
	unknown.Splits = !wholeLines
	var batches [][]word
	text := c.Content(c.Stdin)
	switch size, _ := c.value("-n --max-args"); {
	case c.has("-a --arg-file"):
	case c.Stdin.Names != nil:
		for _, name := range c.Stdin.Names {
			// Twice, since a pattern stands for any number of arguments.
			batches = append(batches, []word{name, name})
		}
	case text.IsUnknown() || strings.ContainsAny(text.Text, `'"\`) || c.has("-0 --null -d --delimiter -L -s") || !size.IsLiteral():
	case !text.IsLiteral():
		if item := text.Chomp(); !strings.ContainsAny(item.Text, " \t\n") {
			item.Optional = false
			batches = [][]word{{item}}
		}
	case wholeLines:
		for line := range strings.Lines(text.Text) {
			batches = append(batches, effects.Literals(strings.TrimSpace(line)))
		}
	default:
		items := effects.Literals(strings.Fields(text.Text)...)
		n, _ := strconv.Atoi(size.Text)
		if n < 1 {
			n = len(items) + 1
		}
		batches = slices.Collect(slices.Chunk(items, n))
	}
	if batches == nil {
		return [][]word{{unknown}}
	}
	return batches
}

// maxPlaceholders bounds the replacements in one word.
const maxPlaceholders = 16

// substitute puts item in the place of each placeholder, as xargs -I and find -exec do.
func substitute(command []word, placeholder, item word) []word {
	replaced := make([]word, len(command))
	for i, arg := range command {
		switch {
		case !placeholder.IsLiteral(), placeholder.Is(""), !arg.IsLiteral() && strings.Contains(arg.Text[len(arg.Prefix()):], placeholder.Text),
			strings.Count(arg.Text, placeholder.Text) > maxPlaceholders, len(item.Text) > effects.MaxText/maxPlaceholders:
			replaced[i] = effects.Unknown(arg.Text)
		default:
			for {
				before, after, found := arg.Cut(placeholder.Text)
				if !found {
					break
				}
				replaced[i], arg = replaced[i].Append(before).Concat(item), after
			}
			replaced[i] = replaced[i].Concat(arg)
		}
	}
	return replaced
}
