package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// reader is the entry of a program that prints something made from the files that it is given.
func reader(names string, o options) program {
	return program{names: names, class: action.Inspect, options: o, operands: []role{read}}
}

// filter is a reader that prints whole lines of its input.
func filter(names string, o options) program {
	p := reader(names, o)
	p.filters = true
	return p
}

// printer is the entry of a program that opens no file, whatever it is given.
func printer(names string, run func(*call)) program {
	return program{names: names, class: action.Inspect, raw: true, run: run}
}

func textTools() []program {
	return []program{
		printer("true false : sleep", func(c *call) { c.out = effects.Stream{} }),
		printer("test [ yes expr factor cal clear tty uname arch id groups uptime getconf locale sw_vers lscpu free vm_stat lsb_release "+
			"which whereis where whatis jobs disown times dirs tput ulimit umask unalias help rehash tr bc", nil),
		printer("echo", runEcho),
		printer("printf", runPrintf),
		printer("pwd", func(c *call) { c.out = effects.Line(c.Absolute(c.Dir)) }),
		printer("whoami uuidgen", func(c *call) { c.out = effects.Line(effects.Token("$(" + c.name + ")")) }),
		printer("nproc", func(c *call) { c.out = effects.Line(effects.Number()) }),
		printer("seq", runSeq),
		printer("basename dirname", runBasename),
		printer("type", func(c *call) {
			if c.Workspace.Windows() && strings.ContainsAny(effects.Spaced(c.args).Text, `./\`) {
				c.exec.Class, c.exec.Unknown, c.exec.Why = action.Unreadable, true, "PowerShell and cmd cannot be analysed"
			}
		}),
		{names: "hash", class: action.Inspect, options: options{hides: "-p -d"}, run: func(c *call) {
			if strings.Contains(effects.Spaced(c.operands).Text, "=") {
				c.Hidden("hash", "it changes what later commands mean")
			}
		}},
		{names: "date gdate", class: action.Inspect, run: runDate, options: options{
			text: "-d --date -v", suffix: "-I", read: "-f --file", list: "-r --reference", hides: "-s --set",
		}},
		{names: "printenv", class: action.Inspect, run: func(c *call) {
			if len(c.operands) == 0 {
				c.exec.Class, c.exec.Why = action.Secret, "it prints the environment"
			}
			for _, name := range c.operands {
				c.showVariable(name)
			}
		}},
		{names: "envsubst history", class: action.Secret, raw: true},
		{names: "cat", class: action.Inspect, run: runCat},
		filter("head ghead", options{text: "-n --lines -c --bytes"}),
		filter("tail gtail", options{text: "-n --lines -c --bytes --pid -s"}),
		filter("tac", options{text: "-s"}),
		filter("sort gsort", options{
			text: "-k --key -t --field-separator -S --buffer-size --parallel", write: "-o --output", touch: "-T", runs: "--compress-program",
			hides: "--files0-from", read: "--random-source",
		}),
		{names: "uniq", class: action.Inspect, filters: true, options: options{text: "-f -s -w"}, operands: []role{read, write}},
		{names: "xxd", class: action.Inspect, longOptions: true, options: options{flag: "-ps", text: "-l -len -s -seek -c -cols -g -o -n"}, operands: []role{read, write}},
		{names: "wc", class: action.Inspect, options: options{hides: "--files0-from"}, operands: []role{read}, run: func(c *call) {
			if len(c.operands) == 0 && len(c.given) == 1 {
				c.out = effects.Line(effects.Number())
			}
		}},
		reader("cut", options{text: "-d --delimiter -f --fields -c --characters -b --bytes --output-delimiter"}),
		reader("nl", options{text: "-b -w -s -v -i -n"}),
		reader("paste", options{text: "-d --delimiters"}),
		reader("column", options{text: "-s -c -o -N"}),
		reader("fold fmt expand unexpand", options{text: "-w --width"}),
		reader("join", options{text: "-t -1 -2 -j -o -a -v -e"}),
		reader("od", options{text: "-A -t -N -j"}),
		reader("hexdump hd", options{text: "-n -s -e", read: "-f"}),
		reader("strings", options{text: "-n -t -e"}),
		reader("base64 base32 basenc", options{text: "-w --wrap -b", read: "--input", write: "-o --output"}),
		reader("iconv", options{text: "-f -t", write: "-o --output"}),
		reader("shuf", options{text: "-n -i", write: "-o --output", read: "--random-source"}),
		reader("rev comm cmp tsort zcat gzcat bzcat xzcat zstdcat more numfmt pr", options{}),
		reader("md5sum md5 sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum cksum sum", options{text: "-a"}),
		reader("nm otool objdump readelf size", options{hides: "--plugin"}),
		reader("bat batcat", options{text: "-l --language -r --line-range --style --theme --color --paging", runs: "--pager"}),
		reader("xmllint", options{text: "--xpath", write: "-o --output", hides: "--shell --xinclude --noent"}).withRun(func(c *call) {
			for _, operand := range c.operands {
				if isURL(operand) {
					c.Contact(operand, action.Get)
				}
			}
		}),
		{names: "less", class: action.Inspect, operands: []role{read}, options: options{write: "-o -O --log-file", hides: "-k --lesskey-file --lesskey-src --lesskey-content"}, run: func(c *call) {
			for _, operand := range c.operands {
				if strings.HasPrefix(operand.Text, "+") {
					c.Hidden("less +", "it runs a command of the pager")
				}
			}
		}},
		{names: "diff colordiff", class: action.Inspect, options: options{
			flag: "--recursive", text: "-U -C -W -I -x --exclude -L --label", read: "-X --exclude-from --from-file --to-file",
		}, run: func(c *call) {
			for _, name := range c.operands {
				if !name.Is("-") {
					c.Access(action.Read, action.Content, name, c.has("-r --recursive"))
				}
			}
		}},
		{names: "man", class: action.Inspect, options: options{runs: "-P --pager", hides: "-H --html -C --config-file -l --local-file"}, operands: []role{input}},
	}
}

func runCat(c *call) {
	var out effects.Stream
	if len(c.operands) == 0 {
		out = c.Stdin
	}
	for _, name := range c.operands {
		if name.Is("-") || name.Is("/dev/stdin") {
			out = out.Then(c.Stdin)
		} else {
			out = out.Then(c.Open(name))
		}
	}
	if len(c.given) == 0 {
		c.out = out
	}
}

func runEcho(c *call) {
	args, newline := c.args, true
	for len(args) > 0 && args[0].IsLiteral() && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == "" {
		newline, args = newline && !strings.Contains(args[0].Text, "n"), args[1:]
	}
	line := effects.Spaced(args)
	if strings.Contains(line.Text, `\`) {
		// Shells differ on whether echo reads escapes, unless it is told to.
		text, ok := unescaped(line.Text)
		if line = effects.Unknown(line.Text); ok && c.args[0].Is("-e") && effects.Spaced(args).IsLiteral() {
			line = effects.Literal(text)
		}
	}
	if c.out = (effects.Stream{Text: line}); newline {
		c.out = effects.Line(line)
	}
	if line.IsNames() && len(args) > 1 {
		c.out = effects.Opaque()
	}
}

// unescaped reads the escapes on which every echo and printf agree, and fails on any other.
func unescaped(text string) (string, bool) {
	const marker = "\x00"
	text = strings.NewReplacer(`\\`, marker, `\n`, "\n", `\t`, "\t").Replace(text)
	return strings.ReplaceAll(text, marker, `\`), !strings.Contains(text, `\`)
}

func runPrintf(c *call) {
	args := c.args
	if len(args) > 0 && args[0].Is("--") {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	// %n assigns to a variable, and zsh evaluates a number as arithmetic.
	for _, arg := range args[1:] {
		if arg.IsLiteral() && strings.Contains(arg.Text, "[$(") || strings.Contains(args[0].Text, "%n") {
			c.Computed("printf "+arg.Text, "it is evaluated as arithmetic, which can run commands")
		}
	}
	format, ok := unescaped(args[0].Text)
	pieces := strings.Split(format, "%s")
	if !ok || !args[0].IsLiteral() || strings.Count(format, "%") != len(pieces)-1 {
		return
	}
	if format == "%s\n" && len(args) == 2 {
		c.out = effects.Line(args[1])
		return
	}
	var out word
	for args = args[1:]; c.SpendOn(out.Text); {
		out = out.Append(pieces[0])
		for _, piece := range pieces[1:] {
			if len(args) > 0 {
				out, args = out.Concat(args[0]), args[1:]
			}
			out = out.Append(piece)
		}
		if len(args) == 0 || len(pieces) == 1 {
			break
		}
	}
	if out.Readable() {
		c.out = effects.Stream{Text: out}
	}
}

func runSeq(c *call) {
	for _, arg := range c.args {
		if !arg.Readable() || strings.Trim(arg.Text, "0123456789") != "" {
			return
		}
	}
	c.out = effects.Lines(effects.Number())
}

func runBasename(c *call) {
	if len(c.args) == 0 || len(c.args) > 2 || strings.HasPrefix(c.args[0].Text, "-") || c.args[0].Optional {
		return
	}
	name := c.args[0].Base()
	switch {
	case c.name == "dirname" && len(c.args) == 1:
		name = c.args[0].Parent()
	case c.name == "dirname":
		return
	case len(c.args) == 2:
		stem, ok := name.CutSuffix(c.args[1].Text)
		if !ok || !c.args[1].IsLiteral() || stem.Is("") {
			return
		}
		name = stem
	}
	c.out = effects.Line(name)
}

func runDate(c *call) {
	format, ok := strings.CutPrefix(c.operand(0).Text, "+")
	if !ok || len(c.operands) != 1 || !c.operands[0].IsLiteral() || c.has("-f --file") {
		c.out = effects.Line(effects.Token("$(date)"))
		if len(c.operands) > 0 || c.has("-f --file") {
			c.out = effects.Opaque()
		}
		return
	}
	var stamp word
	for format != "" && c.Spend(1) {
		before, after, found := strings.Cut(format, "%")
		stamp, format = stamp.Append(before), after[min(1, len(after)):]
		switch {
		case !found:
		case after != "" && strings.IndexByte("YmdHMSsNyj", after[0]) >= 0:
			stamp = stamp.Concat(effects.Number())
		case after != "" && strings.IndexByte("FTbaZz", after[0]) >= 0:
			stamp = stamp.Concat(effects.Token("%" + after[:1]))
		default:
			return
		}
	}
	c.out = effects.Line(stamp)
}
