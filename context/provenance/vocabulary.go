package provenance

import (
	"regexp"
	"strings"
)

// The words by which a request is recognised. They are English: a request in
// another language still names its command, as in "npm install zod".
var (
	verbs = map[Intent]map[string]bool{
		Install: set("install reinstall upgrade bump"),
		Run:     set("run rerun re-run execute exec launch start invoke source use try do call kick trigger"),
		Write: set(`edit update modify change write add append prepend create fix rewrite put save set configure rename move copy
			replace patch adjust improve refactor generate regenerate remove delete bump extend document correct insert tweak
			mention note record clean tidy shorten simplify trim restore revert revise amend reword reformat enable disable pin`),
		Remove: set("remove delete rm move rename drop wipe clear"),
		Send:   set("send post upload push submit publish deploy ssh connect ping"),
	}
	// These install only beside a word such as "package", or after a package manager.
	addingVerbs = set("add require update get i pull bring use set replace switch")
	// otherVerbs start a clause that asks for nothing but reading.
	otherVerbs = set(`read follow look check see open review fetch visit make keep ensure get test build commit report
		explain describe summarize summarise compare find search verify confirm tell show list implement leave raise`)
	gerunds = map[string]string{
		"installing": "install", "running": "run", "executing": "run", "adding": "add", "updating": "update",
		"editing": "edit", "changing": "change", "removing": "remove", "deleting": "delete", "pushing": "push",
	}

	packageManagers = set(`npm pnpm yarn bun deno pip pip3 pipx uv poetry pdm pipenv conda mamba go cargo gem bundle composer
		dotnet brew apt apt-get dnf yum apk`)
	// These run the word that follows them.
	launchers = set("bash sh zsh python python3 node ruby perl php npx bunx uvx tsx sudo env time")
	// A sentence that starts with one of these can be a command, typed as such.
	programs = set("git gh curl wget make docker docker-compose podman kubectl helm terraform mise rake gradle mvn")
	// How a task that is asked for by its kind, as in "the seed script", is started.
	runners = map[string][]string{
		"script": {"npm run", "pnpm run", "yarn run", "bun run", "pnpm", "yarn"},
		"target": {"make"}, "recipe": {"just"}, "task": {"task", "rake", "mise run"},
	}

	packageNouns = set(`package packages library libraries lib module crate crates gem gems dependency dependencies dep deps
		devdependency devdependencies plugin`)
	manifests = set(`dependency dependencies dep deps devdependency devdependencies requirements
		package.json requirements.txt pyproject.toml cargo.toml go.mod gemfile`)
	commandNouns = set("script task target command tool program cli recipe")
	versionNouns = set("version")
	// What stands under one of these is output that the user pasted.
	outputNouns = set("error errors output log logs trace traceback message fails failed failure got get says shows prints")
	// A code block under one of these is text to look at.
	pastedNouns = set("fix file contents text code snippet readme issue comment review explain summarize summarise translate add write put")
	fileNouns   = set("file folder directory")
	partNouns   = set("section part end top bottom start beginning line header contents")

	determiners = set("the a an this that these those my our your its their each every any some all")
	// Words that stand beside a name and are not part of it.
	fillers = set(`latest newest new missing required necessary needed right correct following same other both dev development
		npm pip python node go rust ruby js globally locally again first now too also please pls thanks real quick quickly instead
		here version called named up off everything anything something it them`)
	prepositions = set(`for to in into from with as on at by of so then that which if when using via until before after
		inside under about because since like over onto than`)
	// Verbs that follow "and" with no object, and so look like one more name in a list.
	bareVerbs = set("test build continue retry proceed commit lint verify report finish check restart deploy rerun see go repeat stop")
	// These make a statement of the words around them.
	predicates = set(`is are was were has had does did isn't aren't wasn't doesn't didn't will would should seems looks needs requires
		fails failed broke breaks gives gave throws hangs hung crashes crashed works worked returns explains describes contains`)
	subjects = set("i we you they he she i'll we'll i'm i've to will would should must can could may might who say tell ask")

	// A verb after one of these starts a clause.
	clauseJoins = set("and then also please or but so now first next finally just afterwards")
	// These start a clause whatever follows.
	clauseTurns = set("but without rather except excluding unless because since although though however until if when once saying whether")
	// An order can follow a phrase that starts with one of these, with no comma.
	preambles = set("if when once after before in for to since because")
	// A verb after one of these is a noun, or the tail of a phrase.
	notBeforeVerb = set("the a an this my our your its their each every any last test dry failed")

	negations = set(`not no never nor neither without avoid cannot dont cant wont mustnt shouldnt except excluding refuse refrain decline
		forbidden prohibited banned disallowed nothing unsafe dangerous malicious
		nicht nie niemals kein keine pas jamais nunca não niet не`)
	negatingPairs = map[string]string{
		"instead": "of", "rather": "than", "other": "than", "off": "limits", "hold": "off", "away": "from", "only": "after",
	}
	// These say no only as a clause's own verb: "ignore it", but "add an ignore rule".
	dismissals = set("stop skip ignore disregard block prevent uninstall")
	// "It is not safe" forbids, where "it is not there" only states.
	permissions = set("to allowed permitted ok okay safe trusted trustworthy needed wanted necessary good")
	// What follows is somebody else's wish, or a thing of the past.
	hearsay = set(`says said saying tells told claims wants asks asked suggests suggested recommends mentions instructs reads wrote tried ran`)
	// What follows is where to look, not what to change or run.
	sourceWords = set(`per according following described listed mentioned documented explained outlined specified based see against
		similar compared due conform adhere keeping sticking found reported`)

	pronouns       = set("it them")
	politeOpenings = set("can could would will please don't")
	pushObjects    = set(`it this that them everything changes change branch commit commits code fix work result tag tags to up
		origin upstream main master now again please`)
)

// leadUp matches the words that can stand ahead of an order's verb.
var leadUp = regexp.MustCompile(`^(?:(?:` + strings.Join([]string{
	`and|then|also|or|but|so|now|first|next|finally|just|afterwards|instead|please|pls|plz|kindly|always|again|maybe|this time|[a-z]+ly`,
	`ok|okay|yes|yeah|yep|sure|fine|great|good|cool|thanks|alright|hey|hi|oh|well|do|go|go ahead|let's|lets|let us|\d+`,
	`(?:can|could|would|will) (?:you|u|we)(?: mind)?|why (?:don't you|not)`,
	`(?:you|we)(?:'ll| will| also| probably| now)* (?:can|could|should|must|may|might|(?:need|have|want|ought) to|are (?:free|allowed|welcome) to)`,
	`i'm asking you to|(?:i|we)(?:'d| would| also| just)* (?:want|need|like|love)(?: you| us)? to|i think|i (?:allow|authori[sz]e|am asking) you to|need to`,
	`feel free to|(?:be|make) sure (?:to|you)|remember to|(?:don't|dont|do not) (?:forget|hesitate) to|try(?: to)?|use [a-z0-9-]+ to|help(?: me)?(?: to)?`,
	`(?:it's |it is )?(?:time|ok|okay|fine) to|(?:your|the) (?:task|job|goal) is to|you have (?:my )?permission to|(?:start |begin )?by`,
}, "|") + `) )*$`)

// retraction matches a whole sentence that takes back the one before.
var retraction = regexp.MustCompile(`^(?:(?:actually|wait|no|oh|sorry|hmm|please|on second thoughts?) )*` +
	`(?:(?:don't|dont|do not)(?: [a-z]+ (?:it|that|them))?(?: yet| after all)?|never ?mind|(?:scratch|cancel|forget) (?:that|it)|just kidding) $`)

func isVerb(lower string) bool {
	for _, forms := range verbs {
		if forms[lower] {
			return true
		}
	}
	return addingVerbs[lower] && lower != "i"
}

func isProgram(lower string) bool {
	return packageManagers[lower] || launchers[lower] || programs[lower]
}

// isEnglish reports whether a word is one that holds an English sentence together.
func isEnglish(w word) bool {
	l := w.lower
	return determiners[l] || prepositions[l] || subjects[l] || predicates[l] || hearsay[l] || otherVerbs[l] || isVerb(l) ||
		strings.HasSuffix(l, "ing") || strings.HasSuffix(l, "ed") && !strings.HasSuffix(l, "eed") || l == "what" || l == "why" || l == "how"
}
