package provenance

import "strings"

// The words by which a request is recognised. They are English: a request in
// another language still names its command, as in "npm install zod".
var (
	verbs = map[Intent]map[string]bool{
		Install: set("install reinstall upgrade bump"),
		Run:     set("run rerun re-run execute exec launch start invoke source use try do call"),
		Write: set(`edit update modify change write add append create fix rewrite put save set configure rename move copy
			replace patch adjust improve refactor generate regenerate remove delete bump extend document correct insert tweak`),
		Remove: set("remove delete rm move rename drop wipe clear"),
		Send:   set("send post upload push submit publish deploy ssh connect ping"),
	}
	// These install only beside a word such as "package", or after a package manager.
	addingVerbs = set("add require update get i pull")

	packageManagers = set(`npm pnpm yarn bun deno pip pip3 pipx uv poetry pdm pipenv conda mamba go cargo gem bundle composer
		dotnet brew apt apt-get dnf yum apk`)
	packageNouns = set(`package packages library libraries lib module crate crates gem gems dependency dependencies dep deps
		devdependency devdependencies plugin package.json requirements.txt pyproject.toml cargo.toml go.mod gemfile`)
	commandNouns = set("script task target command tool program cli recipe")
	versionNouns = set("version")
	// A code block under one of these is output that the user pasted.
	outputNouns = set("error errors output log logs trace message fails failed failure fix got get says")
	fileNouns   = set("file folder directory")

	determiners = set("the a an this that these those my our your its their each every any some all")
	// Words that stand beside a name and are not part of it.
	fillers = set(`latest newest new missing required necessary needed right correct following same other both dev development
		npm pip python node go rust ruby js globally locally again first now too also please here version called named
		everything anything something it them`)
	prepositions = set(`for to in into from with as on at by of so then that which if when using via until before after
		inside under about because since`)
	// Verbs that follow "and" with no object, and so look like one more name in a list.
	bareVerbs = set("test build continue retry proceed commit lint verify report finish check restart deploy rerun see go repeat stop")

	// A verb after one of these starts a clause.
	clauseJoins = set("and then also please or but so now first next finally just afterwards")
	// These start a clause whatever follows.
	clauseTurns = set("but without instead rather except unless because since although though however until if when once")
	// A verb after one of these is a noun, or the tail of a phrase.
	notBeforeVerb = set("the a an this my our your its their each every any last test dry failed")

	negations = set("not no never nor neither without avoid cannot dont stop skip except refuse forbidden prohibited banned disallowed nothing")
	// What follows is somebody else's wish, or a supposition.
	hearsay = set("says said tells told claims wants asks asked suggests suggested recommends mentions whether why unless if")
	// What follows is where to look, not what to change or run.
	sourceWords = set("per like according following described listed mentioned documented explained outlined specified based see against about")

	pronouns       = set("it them")
	politeOpenings = set("can could would will please")
	pushObjects    = set("it this that them everything changes change branch commit commits code fix work tag tags to up origin upstream now again please")
)

func isNegation(w word) bool {
	isSubcommand := w.quoted && (w.lower == "stop" || w.lower == "skip")
	return negations[w.lower] && !isSubcommand || strings.HasSuffix(w.lower, "n't")
}

func isVerb(lower string) bool {
	for _, forms := range verbs {
		if forms[lower] {
			return true
		}
	}
	return addingVerbs[lower] && lower != "i"
}

// otherVerbs start a clause that asks for nothing but reading.
var otherVerbs = set(`read follow look check see open review fetch visit make keep ensure get test build commit report
	explain describe summarize summarise compare find search verify confirm tell show list implement leave`)
