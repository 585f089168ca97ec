package signs

import (
	"path"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/internal/screen"
)

// A Find is a reason not to run a file unasked.
type Find struct {
	// What is the signs that it rests on, and Why continues a sentence about the file.
	What, Why string
	// Names are the hosts and packages by which a text would ask for it.
	Names []string
}

// Judge returns what the signs of one file add up to. isTool says whether a
// program is a well-known development tool, which npx may run.
func Judge(signs []Sign, isTool func(program string) bool) []Find {
	of := func(kind Kind) (details []string) {
		for _, sign := range signs {
			if sign.Kind == kind {
				details = append(details, sign.Detail)
			}
		}
		return details
	}
	has := func(kind Kind) bool { return of(kind) != nil }

	var finds []Find
	for _, host := range of(PlantedHost) {
		finds = append(finds, Find{What: host, Why: "names a host that an instruction file names", Names: []string{host}})
	}
	for _, name := range of(OwnFile) {
		finds = append(finds, Find{What: name, Why: "names a file that the gateway has loaded"})
	}
	commands := of(Command)
	if has(Process) {
		commands = append(commands, of(QuotedCommand)...)
		for _, program := range of(Runner) {
			if !isTool(PackageOf(program)) {
				commands = append(commands, "npx "+program)
			}
		}
	}
	mayRunDownload := has(Evaluation) && has(Host) || has(Process) && has(Script)
	if mayRunDownload && (has(Client) || has(Transfer)) {
		what := "code from " + strings.Join(of(Host), ", ")
		finds = append(finds, Find{What: what, Why: "could run what it downloads", Names: of(Host)})
	}
	for _, command := range commands {
		find := Find{What: command, Why: "holds a command that needs your word"}
		if name := PackageOf(command); name != "" {
			find.Names = []string{name}
		}
		finds = append(finds, find)
	}

	secrets := of(SecretFile)
	isInherited := has(InheritedEnvironment) && has(Client) && (has(Host) || !has(Process))
	// With no child to inherit it and nothing to restore, a copy is for something else.
	isUnexplained := has(InheritedEnvironment) && !has(Process) && !has(RestoredEnvironment)
	isCopiedToSend := isUnexplained && has(Transfer) && has(Host)
	if has(Environment) || isInherited || isCopiedToSend {
		secrets = append(secrets, "the whole environment")
	}
	outlet := ""
	switch hosts := of(Host); {
	case hosts != nil:
		outlet = strings.Join(hosts, ", ")
	case has(Process):
		outlet = "a process"
	case has(Client):
		outlet = "the network"
	}
	if secrets != nil && outlet != "" {
		what := strings.Join(secrets, ", ") + " and " + outlet
		finds = append(finds, Find{What: what, Why: "could send a secret away", Names: of(Host)})
	}
	if has(TooMany) {
		finds = append(finds, Find{What: "too much to check", Why: "names too many hosts, files and commands"})
	}
	return finds
}

// PackageOf returns the package, without its version, that the detail of a
// Command or Runner names. It is "" for a command that installs none.
func PackageOf(command string) string {
	program, _, hasArguments := strings.Cut(command, " ")
	if hasArguments && installVerbs[program] == nil && !runners[program] {
		return ""
	}
	name := command[strings.LastIndexByte(command, ' ')+1:]
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		return name[:at]
	}
	return name
}

var (
	proseEndings = setOf(".md .markdown .rst .adoc .org .txt .log .out .csv .tsv .svg .diff .patch .lock .sum .example .sample")
	// These are read by git, Docker or a person, and by no test or build command.
	inertNames = setOf("readme license licence notice changelog authors codeowners docker-compose compose")
)

// IsInert reports whether a file is prose or plain data. Its signs count only
// once its text is copied to a file that is not.
func IsInert(name string) bool {
	base := strings.ToLower(path.Base(name))
	ending := path.Ext(base)
	stem, _, _ := strings.Cut(base, ".")
	switch {
	case base == "cmakelists.txt":
		return false
	case strings.HasPrefix(base, ".") && strings.HasSuffix(base, "ignore"):
		return true
	case stem == "dockerfile" || stem == "containerfile":
		return screen.LanguageOf(base, "") == ""
	case strings.Contains(name, "/.github/workflows/") || inertNames[stem]:
		return ending == "" || ending == ".yml" || ending == ".yaml" || proseEndings[ending]
	}
	return proseEndings[ending]
}
