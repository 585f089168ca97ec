package programs

import (
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

// gitSettings follows the options in front of the subcommand.
func gitSettings(c *call) {
	for _, setting := range c.values("-c") {
		key, value, _ := setting.Cut("=")
		switch lower := strings.ToLower(key); {
		case setting.IsLiteral() && isHarmlessSetting(lower), !setting.IsLiteral() && strings.Contains(setting.Prefix(), "=") && isHarmlessSetting(lower):
		case lower == "core.hookspath" && value.Is("/dev/null"), lower == "core.fsmonitor" && value.Is("false"):
		case has("core.pager core.editor sequence.editor core.sshcommand diff.external", lower), strings.HasPrefix(value.Text, "!"):
			c.runsThrough("git -c "+key, value.From(len(value.Prefix())-len(strings.TrimPrefix(value.Prefix(), "!"))))
		default:
			c.Hidden("git -c "+key, "this setting can make git run or contact something else")
		}
	}
	for _, dir := range c.values("--git-dir") {
		// Another folder has its own configuration, which can name commands.
		if c.Read(dir, action.List); dir.Base().Text != ".git" {
			c.Hidden("git --git-dir", "it makes git read another configuration")
		}
	}
	for _, dir := range c.values("--work-tree") {
		c.WriteTree(dir)
	}
	// Reading a folder does not include changing the repository in it.
	if !c.Inside(c.Dir) && len(c.operands) > 0 {
		if has("status log diff show rev-parse ls-files ls-tree grep blame describe shortlog rev-list merge-base cat-file clone init version", c.operands[0].Text) {
			c.Read(effects.Literal("."), action.List)
		} else {
			c.Access(action.Write, action.Touch, effects.Literal("."), false)
		}
	}
}

func isHarmlessSetting(key string) bool {
	return hasPrefixOf("color. advice. status. column. i18n.", key) || has(`user.name user.email commit.gpgsign tag.gpgsign init.defaultbranch core.autocrlf core.eol
		core.quotepath core.filemode core.ignorecase core.abbrev core.longpaths core.safecrlf core.whitespace pull.rebase pull.ff push.default push.autosetupremote fetch.prune
		merge.conflictstyle merge.ff rebase.autosquash rebase.autostash rerere.enabled diff.renames diff.algorithm diff.noprefix log.date log.decorate gc.auto`, key)
}

func gitConfigures(c *call) {
	operands, reads := c.operands, c.has("--get --get-all --get-regexp --list -l")
	changes := c.has("--unset --unset-all --remove-section --rename-section -e --edit")
	if verb := c.operand(0).Text; has("get list set unset edit remove-section rename-section", verb) {
		operands, reads = c.after(1), has("get list", verb)
		changes = !reads
	}
	file, named := c.value("-f --file")
	switch {
	case named:
	case c.has("--global"):
		file = effects.Literal("~/.gitconfig")
	case c.has("--system"):
		file = effects.Literal("/etc/gitconfig")
	default:
		file = c.gitConfig()
	}
	switch {
	case !changes && (reads || len(operands) < 2 && !slices.ContainsFunc(operands, mayBeSeveral)):
		if named {
			c.Read(file, action.Content)
		}
	case named || c.has("--global --system") || len(operands) == 0 || !operands[0].IsLiteral() || !isHarmlessSetting(strings.ToLower(operands[0].Text)):
		c.Write(file)
	}
}
