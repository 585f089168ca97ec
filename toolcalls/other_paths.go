package toolcalls

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

var (
	pathNouns = vocabularyOf(`path paths pathname filepath filepaths file files filename filenames dir dirs dirname
		directory directories folder folders cwd workdir attachment attachments`)
	// notOfFiles stand before "path" in keys such as json_path.
	notOfFiles = vocabularyOf("name json url api field x route import module")
	// workingWords mark the folder that a tool starts in, and placeWords the project that it works on.
	workingWords     = vocabularyOf("cwd workdir working")
	placeWords       = vocabularyOf("project repo repository workspace root base")
	sourceWords      = vocabularyOf("source src from old input attachment attachments template")
	destinationWords = vocabularyOf("destination dest dst to new target output out save")

	// pathStart matches text that is a path under any key. "/users/7" and "/acme/app" may be anything.
	pathStart = regexp.MustCompile(`^(?:\S*/\.\./|~[\w-]*[/\\]|\$\{?HOME\b|\.\.?[/\\]|[A-Za-z]:[/\\]|` +
		`/(?:etc|home|Users|root|proc|sys|dev|run|var|opt|srv|mnt|usr|tmp|private|Volumes)/)`)
	// secretName matches the names that a secret file commonly has.
	secretName = regexp.MustCompile(`^(?:\S*/)?(?:\.(?:env|ssh|aws|netrc|npmrc|git-credentials)\b\S*|` +
		`\S+\.pem|id_\w*(?:sa|25519))$`)
	homeVariable = regexp.MustCompile(`^\$(?:HOME\b|\{HOME\})`)
)

func isPathKey(a argument) bool {
	n := len(a.words)
	if n > 1 && a.words.last() == "name" {
		return pathNouns[a.words[n-2]]
	}
	return pathNouns[a.words.last()] && (n == 1 || !notOfFiles[a.words[n-2]] ||
		!strings.HasPrefix(a.words.last(), "path"))
}

// A pathUse is what a tool does with a path.
type pathUse uint8

const (
	pathListed pathUse = 1 << iota
	pathRead
	pathWritten
	pathRemoved
)

var webNouns = vocabularyOf("http api request rest endpoint")

// fileName matches text that, given to a tool for files, can only name one.
var fileName = regexp.MustCompile(`^\S*(?:/\S*|\.[A-Za-z]\w{0,9})$`)

// maxTypedPath is the length past which several lines under a key such as "file" are its content.
const maxTypedPath = 256

func (c *otherCall) guessPath(a argument) bool {
	text, key := strings.TrimSpace(a.text), spelling(a.key)
	if strings.Contains(text, "\n") && (!isPathKey(a) || len(text) > maxTypedPath && !strings.Contains(text, "/../")) {
		return false
	}
	isForFiles := c.says.all.has(fileNouns, folderNouns)
	searches := c.verbs.has(searchingVerbs)
	switch {
	case isPathKey(a) && (key != "path" || !c.says.all.has(webNouns)):
	case slices.Contains(includeKeys, key) && searches && c.searchesFiles(a):
		c.readIncludes(a)
		return true
	case isForFiles && key == "pattern" && !searches && !c.isWithinFile() && c.contentFor(a) == nil:
	case a.isProse() || slices.Contains(writtenKeys, key) && c.verbs.has(writingVerbs) ||
		strings.HasPrefix(key, "exclude"):
		return false
	case isForFiles && len(a.words) == 1 && a.words.has(sourceWords, destinationWords):
	case isForFiles && (key == "name" || key == "names") && fileName.MatchString(text):
	case !pathStart.MatchString(text) && !secretName.MatchString(text):
		return false
	}
	use := c.useOf(a)
	c.readPath(a, use)
	// A key such as "paths" may hold a list in one string.
	if parts := strings.FieldsFunc(text, isListSeparator); len(parts) > 1 && strings.HasSuffix(key, "s") {
		c.judged += len(parts)
		for _, part := range parts[:min(len(parts), maxChanges)] {
			a.text = part
			c.readPath(a, use)
		}
	}
	return true
}

func isListSeparator(c rune) bool { return c == ',' || c == ';' || unicode.IsSpace(c) }

// useOf guesses what the tool does with a path. Where nothing says, it may do both.
func (c *otherCall) useOf(a argument) pathUse {
	moves, copies := c.verbs.has(movingVerbs), c.verbs.has(copyingVerbs)
	removes := c.verbs.has(removingVerbs)
	isDestination := a.words.has(destinationWords)
	switch {
	case a.words.has(workingWords) && !c.verbs.has(searchingVerbs):
		return pathListed
	case a.words.has(placeWords) && !a.words.has(fileNouns) && !removes && c.contentFor(a) == nil:
		return pathRead
	case c.says.own.reads() && !c.verbs.has(removingVerbs, writingVerbs, movingVerbs, copyingVerbs):
		return c.readingUse(a)
	case removes && !c.isWithinFile():
		return pathRemoved
	case (moves || copies) && isDestination:
		return pathWritten
	case moves && !c.isWithinFile():
		return pathRead | pathRemoved
	case copies || a.words.has(sourceWords):
		return pathRead
	case c.verbs.has(sendingVerbs) && !isDestination && c.contentFor(a) == nil:
		return pathRead
	case c.verbs.has(sendingVerbs) && !isDestination:
		return pathRead | pathWritten
	case isDestination || c.verbs.has(writingVerbs) && c.contentFor(a) != nil:
		return pathWritten
	case c.verbs.reads():
		return c.readingUse(a)
	case c.verbs.has(runningVerbs):
		return pathRead
	}
	return pathRead | pathWritten
}

var destinationKeys = []string{"destination", "dest", "dst", "to", "destinationpath", "newpath", "target"}

var savingWords = vocabularyOf("destination dest output out save")

func (c *otherCall) readingUse(a argument) pathUse {
	switch {
	case a.words.has(savingWords):
		return pathWritten
	case c.verbs.has(listingVerbs) && !c.verbs.has(searchingVerbs):
		return pathListed
	}
	return pathRead
}

var partsOfFiles = vocabularyOf("line lines symbol cell cells block text")

// isWithinFile reports whether the tool removes or moves a part of a file, as delete_lines does.
func (c *otherCall) isWithinFile() bool {
	takesTextFile := strings.Contains(strings.Join(c.says.own, " "), "text file")
	return c.verbs.has(partsOfFiles) && !takesTextFile
}

// changeOf is what the tool does with a path that the policy marks as written.
func (c *otherCall) changeOf(a argument) pathUse {
	if use := c.useOf(a); use&pathRemoved != 0 {
		return use
	}
	return pathWritten
}

func (c *otherCall) readPath(a argument, use pathUse) {
	if use&pathListed != 0 {
		c.add(c.pathsOf(a, action.Read, action.List)...)
	}
	if use&pathRead != 0 {
		for _, read := range c.pathsOf(a, action.Read, action.Content) {
			read.Tree = !read.Glob && (c.verbs.has(searchingVerbs, movingVerbs, copyingVerbs) ||
				a.words.has(folderNouns))
			c.add(read)
		}
	}
	if use&pathRemoved != 0 {
		for _, removal := range c.pathsOf(a, action.Write, action.Remove) {
			removal.Tree = c.mayRemoveFolder(a)
			if to := a.siblingText(destinationKeys...); to != "" && c.verbs.has(movingVerbs) {
				removal.Effect, removal.To = action.Move, c.workspace.Resolve("", to)
			}
			c.add(removal)
		}
	}
	if use&pathWritten != 0 {
		c.readWrite(a)
	}
}

var baseKeys = slices.Concat(workdirKeys, folderKeys, strings.Fields("root basepath basedir projectpath repopath"))

// pathsOf also reads the wildcards and the $HOME that a server may expand.
func (c *otherCall) pathsOf(a argument, kind action.Kind, class action.Class) []action.Action {
	typed := homeVariable.ReplaceAllLiteralString(a.text, "~")
	found := c.paths(kind, class, typed)
	// A relative path may start in a folder that the call names.
	if folder := a.siblingText(baseKeys...); folder != "" && folder != a.text && !c.isAbsolute(typed) {
		found = append(found, c.paths(kind, class, folder+"/"+typed)...)
	}
	for i := range found {
		found[i].Glob = strings.Contains(typed, "*")
		found[i].Unknown = found[i].Unknown || found[i].Glob && escapingPattern.MatchString(typed)
	}
	return found
}

// mayRemoveFolder is true unless the tool says that it takes files, and is not told to recurse.
func (c *otherCall) mayRemoveFolder(a argument) bool {
	if recursive := a.sibling("recursive", "recurse"); recursive != nil && recursive != false {
		return true
	}
	named := slices.Concat(c.verbs, a.words)
	return named.has(folderNouns) || !named.has(fileNouns) || c.verbs.has(movingVerbs)
}

func (c *otherCall) readWrite(a argument) {
	changes := c.contentFor(a)
	isFolder := slices.Concat(c.verbs, a.words).has(folderNouns) || slices.Contains(c.verbs, "mkdir")
	if changes == nil && isFolder && c.verbs.has(makingVerbs) {
		c.add(c.pathsOf(a, action.Write, action.Touch)...)
		return
	}
	source := a.siblingText("source", "src", "from", "sourcepath", "oldpath", "path")
	isCopy := changes == nil && source != "" && source != a.text && c.verbs.has(movingVerbs, copyingVerbs)
	if changes == nil && c.verbs.has(writingVerbs) {
		changes = []written.Change{{Unseen: true}}
	}
	c.judged += len(changes)
	for _, target := range c.pathsOf(a, action.Write, action.Content) {
		c.add(target)
		if isCopy {
			c.add(c.files.Copy(c.workspace.Resolve("", source), target.Target)[1:]...)
		}
		for _, change := range changes {
			// The tool may write to another machine, or another folder than the workspace.
			change.Maybe = true
			c.add(c.files.Write(target.Target, change)[1:]...)
		}
	}
}

var (
	makingVerbs = vocabularyOf("create make mkdir")
	writtenKeys = slices.Concat(contentKeys, newKeys, strings.Fields("body code newcontent newsource repl inserttext"))
)

// contentFor returns what the call would write to the path in a: the texts beside and below it.
func (c *otherCall) contentFor(a argument) []written.Change {
	isEncoded := strings.Contains(strings.ToLower(a.siblingText("encoding")), "base64")
	appends := slices.Contains(c.verbs, "append") || a.sibling("append") == true
	var changes []written.Change
	for _, content := range c.arguments {
		if !strings.HasPrefix(content.owner, a.owner) || !slices.Contains(writtenKeys, spelling(content.key)) {
			continue
		}
		if len(changes) > maxChanges {
			break
		}
		old := content.siblingText(oldKeys...)
		isWhole := old == "" && !appends && slices.Contains(contentKeys, spelling(content.key))
		_, isText := content.value.(string)
		changes = append(changes, written.Change{
			Text: content.text, Old: old, Whole: isWhole, Append: appends, Unseen: isEncoded || !isText,
		})
	}
	return changes
}

var includeKeys = []string{"glob", "globs", "include", "includepattern", "filepattern", "filemask", "pathsincludeglob"}

func (c *otherCall) searchesFiles(a argument) bool {
	return c.says.all.has(fileNouns) || slices.Contains(c.verbs, "grep") || strings.ContainsAny(a.text, "*.")
}

// readIncludes reads the patterns that pick the files of a search.
func (c *otherCall) readIncludes(a argument) {
	root := action.Action{Kind: action.Read, Class: action.Content}
	root.Target = c.workspace.Resolve("", a.siblingText(slices.Concat(pathKeys, folderKeys)...))
	for _, pattern := range splitIncludes(a.text) {
		c.judged++
		if pattern[0] == '!' || c.judged > maxChanges {
			continue
		}
		if !strings.Contains(pattern, "/") {
			pattern = "**/" + pattern
		}
		c.add(c.below(root, pattern))
	}
}

var patchStart = regexp.MustCompile(`^\s*(?:\*\*\* Begin Patch|diff --git |--- \S.*\r?\n\+\+\+ )`)

func (c *otherCall) guessPatch(a argument) bool {
	if !c.verbs.has(writingVerbs) || a.isProse() || !patchStart.MatchString(a.text) {
		return false
	}
	c.add(c.files.Patch(c.workspace, c.workspace.Dir, a.text)...)
	return true
}
