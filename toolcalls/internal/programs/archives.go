package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

func archivers() []program {
	return []program{
		{names: "tar gtar bsdtar", class: action.Files, raw: true, run: runTar, options: options{
			flag: "--create --extract --get --list --append --update --to-stdout --remove-files --checkpoint",
			text: "-f --file -C --directory --exclude --strip-components -b", read: "-X --exclude-from", write: "-g --listed-incremental --index-file",
			runs:  "--to-command -I --use-compress-program --rsh-command --rmt-command -F --info-script --new-volume-script",
			hides: "--checkpoint-action -T --files-from -P --absolute-names --transform --xform -s --add-file --one-top-level",
		}},
		{names: "zip", class: action.Files, options: options{hides: "-@ -T -TT --unzip-command -m --move", write: "-O --out", text: "-P"}, run: func(c *call) {
			c.apply(write, "", c.operand(0))
			excluding := slices.IndexFunc(c.args, func(w word) bool { return w.Is("-x") })
			for _, name := range c.after(1) {
				if excluding < 0 || slices.Contains(c.args[:excluding], name) || len(c.given) > 2 || !c.args[len(c.args)-1].IsLiteral() {
					c.ReadTree(orPattern(name), action.Content)
				}
			}
		}},
		{names: "unzip zipinfo", class: action.Files, options: options{text: "-d -P", hides: "-:"}, run: func(c *call) {
			if c.Read(c.operand(0), action.Content); c.name == "unzip" && !c.has("-l -t -p -c -v -Z") {
				c.extractTo(orHere(c.values("-d")))
			}
		}},
		{names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz", class: action.Files, run: runCompressor, options: options{
			flag: "--stdout --decompress", write: "-o", hides: "-S --suffix -N --name --files --filelist -r",
		}},
	}
}

// orPattern reads a word as a pattern, for a program that matches names itself.
func orPattern(name word) word {
	if name.IsLiteral() {
		return effects.Glob(name.Text)
	}
	return name
}

func (c *call) extractTo(folders []word) {
	for _, folder := range folders {
		c.WriteTree(folder)
	}
}

func runTar(c *call) {
	args := c.args
	// In the old style the first word is a bundle whose values follow in order.
	if len(args) > 0 && args[0].IsLiteral() && !strings.HasPrefix(args[0].Text, "-") && len(args[0].Text) < 32 {
		var spelled []word
		rest := args[1:]
		for _, letter := range args[0].Text {
			name, r := c.roleOf("-" + string(letter))
			if spelled = append(spelled, effects.Literal(name)); r >= text && len(rest) > 0 {
				spelled, rest = append(spelled, rest[0]), rest[1:]
			}
		}
		args = slices.Concat(spelled, rest)
	}
	c.parse(&program{}, args)
	c.applyOptions()
	creates := c.has("-c --create -r --append -u --update -A --delete")
	for _, archive := range c.values("-f --file") {
		if host, _, remote := archive.Cut(":"); remote && !strings.Contains(host, "/") && len(host) > 1 {
			c.Contact(effects.Literal(host), action.Send)
		} else if creates {
			c.apply(write, "", archive)
		} else {
			c.apply(read, "", archive)
		}
	}
	// Each -C applies to the names after it; taking all for each name covers that.
	folders := []word{c.Dir}
	for _, folder := range c.values("-C --directory") {
		c.changeDir(folder)
		folders = append(folders, c.Dir)
	}
	if !creates {
		if !c.has("-t --list -O --to-stdout") {
			c.WriteTree(effects.Literal("."))
			for _, member := range c.operands {
				c.Write(orPattern(member))
			}
		}
		return
	}
	if len(folders) == 2 && len(c.operands) > 0 && slices.Index(args, c.operands[0]) > slices.IndexFunc(args, func(w word) bool { return hasPrefixOf("-C --dir", w.Text) }) {
		folders = folders[1:]
	}
	for _, c.Dir = range folders {
		for _, name := range c.operands {
			if c.ReadTree(name, action.Content); c.has("--remove-files") {
				c.apply(remove, "", name)
			}
		}
	}
}

func runCompressor(c *call) {
	expands := c.has("-d --decompress") || strings.Contains(c.name, "un")
	for _, name := range c.operands {
		if c.apply(read, "", name); c.has("-c --stdout -t -l -o") || name.Is("-") {
			continue
		}
		result := name.Append("." + strings.NewReplacer("gzip", "gz", "pigz", "gz", "bzip2", "bz2", "zstd", "zst").Replace(c.name))
		if expands {
			result, _ = name.CutSuffix(name.Text[max(0, strings.LastIndexByte(name.Text, '.')):])
		}
		if c.Write(result); !c.has("-k --keep") {
			c.Move(name, result, false)
		}
	}
}
