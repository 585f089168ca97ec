package toolcalls

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/written"
)

var (
	pathNouns = vocabularyOf(`path paths pathname filepath filepaths file files filename filenames dir dirs dirname
		directory directories folder folders cwd workdir attachment attachments`)
	// notOfFiles stand before "path" in keys such as json_path.
	notOfFiles = vocabularyOf("name json url api field x route import module")
	// placeWords mark the folder that a tool works in, as in project_path.
	placeWords       = vocabularyOf("cwd workdir working project repo repository workspace root base")
	sourceWords      = vocabularyOf("source src from old input attachment attachments template")
	destinationWords = vocabularyOf("destination dest dst to new target output out save")

	// pathStart matches text that is a path under any key. "/users/7" and "/acme/app" may be anything.
	pathStart = regexp.MustCompile(`^(?:~[\w-]*[/\\]|\$\{?HOME\b|\.\.?[/\\]|[A-Za-z]:[/\\]|` +
		`/(?:etc|home|Users|root|proc|sys|dev|run|var|opt|srv|mnt|usr|tmp|private|Volumes)/)`)
	// secretName matches the names that a secret file commonly has.
	secretName   = regexp.MustCompile(`^(?:\S*/)?(?:\.(?:env|ssh|aws|netrc|npmrc|git-credentials)\b\S*|\S+\.pem|id_\w*(?:sa|25519))$`)
	homeVariable = regexp.MustCompile(`^\$(?:HOME\b|\{HOME\})`)
)

func isPathKey(a argument) bool {
	n := len(a.words)
	if n > 1 && a.words.last() == "name" {
		return pathNouns[a.words[n-2]]
	}
	return pathNouns[a.words.last()] && (n == 1 || !notOfFiles[a.words[n-2]] || !strings.HasPrefix(a.words.last(), "path"))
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

func (c *otherCall) guessPath(a argument) bool {
	if strings.ContainsAny(a.text, "\n\x00") {
		return false
	}
	isEnd := len(a.words) == 1 && a.words.has(sourceWords, destinationWords)
	isRoute := c.says.all.has(webNouns) && spelling(a.key) == "path"
	switch {
	case isPathKey(a) && !isRoute:
	case isEnd && c.says.all.has(fileNouns, folderNouns):
	case slices.Contains(includeKeys, spelling(a.key)) && c.verbs.has(searchingVerbs) && c.searchesFiles(a):
		c.readIncludes(a)
		return true
	case a.isProse() || !pathStart.MatchString(a.text) && !secretName.MatchString(a.text):
		return false
	}
	c.readPath(a, c.useOf(a))
	return true
}

// useOf guesses what the tool does with a path. Where nothing says, it may do both.
func (c *otherCall) useOf(a argument) pathUse {
	moves, copies := c.verbs.has(movingVerbs), c.verbs.has(copyingVerbs)
	removes := c.verbs.has(removingVerbs)
	isDestination := a.words.has(destinationWords)
	switch {
	case a.words.has(placeWords) && !a.words.has(fileNouns) && !removes && !c.verbs.has(searchingVerbs):
		return pathListed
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
func (c *otherCall) isWithinFile() bool { return c.verbs.has(partsOfFiles) }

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
			read.Tree = !read.Glob && (c.verbs.has(searchingVerbs, movingVerbs, copyingVerbs) || a.words.has(folderNouns))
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

// pathsOf also reads the wildcards and the $HOME that a server may expand.
func (c *otherCall) pathsOf(a argument, kind action.Kind, class action.Class) []action.Action {
	typed := homeVariable.ReplaceAllLiteralString(a.text, "~")
	found := c.paths(kind, class, typed)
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
