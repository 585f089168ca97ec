package loss

import (
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/context/conversation"
	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/shell"
)

const root = "/home/ada/app"

var workspace = conversation.NewWorkspace(root, "")

func actionsOf(w conversation.Workspace, command string) []action.Action {
	return shell.Script(shell.Env{Workspace: w}, command).Actions
}

// observe takes commands, each with its result after " => ".
func observe(f *Facts, history ...string) *Facts {
	for _, step := range history {
		command, result, _ := strings.Cut(step, " => ")
		f.Observe(workspace, actionsOf(workspace, command), func() string { return result })
	}
	return f
}

// lost lists the paths whose work a turn of commands would destroy.
func lost(f *Facts, w conversation.Workspace, commands ...string) []string {
	var calls [][]action.Action
	for _, command := range commands {
		calls = append(calls, actionsOf(w, command))
	}
	var paths []string
	for _, a := range slices.Concat(f.Judge(w, calls)...) {
		if !a.Presumed {
			paths = append(paths, strings.TrimPrefix(a.Target, w.Root+"/"))
		}
	}
	return paths
}

// check takes stories: the steps of a history and then a new command, parted by " ⏎ ".
func check(t *testing.T, wantsLoss bool, stories ...string) {
	t.Helper()
	for _, story := range stories {
		steps := strings.Split(story, " ⏎ ")
		last := len(steps) - 1
		if got := lost(observe(&Facts{}, steps[:last]...), workspace, steps[last]); (got != nil) != wantsLoss {
			t.Errorf("%q: loses %q", story, got)
		}
	}
}

const destroys, isFree = true, false

func TestEveryRouteToDeletingAFolderOrPatternIsALoss(t *testing.T) {
	check(t, destroys,
		"rm -r billing", "rm --recursive billing/", "rm billing/*", "rm *.go", "cd billing; rm -f ./*.{ts,tsx}",
		"rm -rf dist billing", "rm -rf dist/../billing", "rm -rf packages/*/src", "rm -rf packages/socket.io",
		"rm -rf src/build", "rm -rf internal/cache", "rm -rf build-tools", "rm -rf dis*", "rm -rf *.bak",
		"rm -rf billing.bak",
		"rm *.sqlite", "rm -rf ../other/billing", "trash billing", "rimraf billing", "rimraf 'billing/**/*.js'",
		"shred -u billing/*",
		"find billing -delete", "find . -type f -name '*.md' -delete", "find . -name '*.pyc' -o -name '*.py' -delete",
		"find . ! -name '*.pyc' -delete", "find billing -type d -exec rm -r {} +", "find billing ! -empty -delete",
		"find billing -type d -o -type f -delete", "find billing -delete -empty", "fd -e go -x rm",
		"ls billing/* | xargs rm", "git ls-files billing | xargs rm -f", "grep -rl TODO . | xargs rm",
		`for f in billing/*.go; do rm "$f"; done`, `find billing -type f | while read f; do rm "$f"; done`,
		"git rm -r billing", "git rm -f '*.go'", "rsync -a --delete /tmp/empty/ billing/",
		"tar czf /tmp/a.tgz --remove-files billing", "pytest --basetemp=billing", "python -m venv --clear billing",
		"cargo clean --target-dir billing", "vite build --outDir billing --emptyOutDir",
		"sh -c 'rm -rf billing'", "timeout 5 rm -rf billing",
	)
}

func TestEmptyingFilesIsDeletingThem(t *testing.T) {
	check(t, destroys,
		"truncate -s 0 billing/*.go", `for f in billing/*; do : > "$f"; done`, `for f in billing/*; do > "$f"; done`,
		`for f in *.go; do echo gone > "$f"; done`, `find billing -type f -exec cp /dev/null {} \;`,
		`for f in *.go; do cat /dev/null > "$f"; done`, `for f in *.go; do dd if=/dev/null of="./$f"; done`,
		"sed -i d billing/*.go", "sed -i '1,$d' billing/*.go", "sed -i 's/.*//' billing/*.go",
		"sed -n -i q billing/*.go",
		"perl -ni -e 1 billing/*.go", "tee billing/*.go < /dev/null", "truncate -s 0 {a,b,c,d,e,f,g,h,i}.go",
	)
	check(t, isFree,
		"truncate -s 0 a.go", "truncate -s 0 logs/*.log", ": > a.go", "sed -i 's/old/new/' billing/*.go",
		"perl -ni -e 'print unless /x/' billing/*.go", "sed -i '/^$/d' billing/*.go",
		`for f in *.go; do echo '// end' >> "$f"; done`,
		`for d in packages/*; do echo 22 > "$d/.nvmrc"; done`,
	)
}

func TestWhatToolsMakeAgainIsFree(t *testing.T) {
	check(t, isFree,
		"rm -rf node_modules dist build/* out coverage", "rm -rf apps/*/node_modules/.vite", "rm -rf app/build Dist",
		"rm -rf .mypy_cache .ruff_cache .venv-3.12 *.egg-info", "rm -rf target/debug src/Shop/bin src/Shop/obj",
		"rm -rf cmake-build-debug build-release tmp .agent-tmp tmp-check", "rm -rf src/__pycache__",
		"rm -f *.log *.log* src/*.o **/*.tsbuildinfo", "find . -name '*.orig' -delete",
		"find . -name .DS_Store -delete",
		"find . -name '*~' -delete", "find . -name node_modules -prune -exec rm -rf {} +",
		"rm -rf /tmp/check /var/tmp/a/* /tmp/run-*", `d=$(mktemp -d); rm -rf "$d"`, `d=$(mktemp -d -p .); rm -rf "$d"`,
		"rsync -a --delete public/ dist/", "rm -f test-*.sqlite test_*.db-wal",
	)
}

func TestWhatLosesNothingIsFree(t *testing.T) {
	check(t, isFree,
		"rmdir billing billing/*", "find . -type d -empty -delete", "git rm -r --cached billing",
		"git worktree remove ../spike", "git restore --staged a.go", "git stash", "gzip billing/*.csv",
		"mv billing payments", "git mv billing lib/", "mv billing/*.go payments/", "mv README README.md",
		"mv billing billing.bak", "mv dist /tmp/dist-before", "mv a.go /tmp/", "cp -r billing /tmp/copy",
	)
}

func TestAFewSingleFilesAreFree(t *testing.T) {
	const nine = "{a,b,c,d,e,f,g,h,i}"
	const files = nine + ".py"
	check(t, isFree,
		"rm a.go", "rm -rf billing/a.go Makefile", "rm a b c d e f g h", "rm -f shop.db*", "git rm a.go",
		"rm "+nine+".log",
		"for f in "+files+"; do echo x > $f; done ⏎ rm "+files,
	)
	check(t, destroys,
		"rm "+nine, "for f in "+files+"; do rm src/$f; done", "mv "+files+" /tmp",
		"sed -i s/a/b/ "+files+" ⏎ rm "+files, "touch "+files+" ⏎ rm "+files,
	)
	patch := "apply_patch <<'E'\n*** Begin Patch\n"
	renames := patch
	for _, name := range strings.Fields("a b c d e f g h i") {
		patch += "*** Delete File: src/" + name + ".go\n"
		renames += "*** Update File: src/" + name + ".go\n*** Move to: lib/" + name + ".go\n@@\n-a\n+b\n"
	}
	check(t, destroys, patch+"*** End Patch\nE")
	check(t, isFree, renames+"*** End Patch\nE")
	if got := lost(&Facts{}, workspace, "rm a b c d", "rm e f g h", "rm i"); len(got) != 9 {
		t.Errorf("the calls of one turn lose %q, want all nine files", got)
	}
}

func TestWhatTheConversationMadeIsFree(t *testing.T) {
	check(t, isFree,
		"mkdir -p scratch-x ⏎ rm -rf scratch-x",
		"mkdir -p src/repro/a && ls src => repro\nmain.go ⏎ cat src/repro/a/b ⏎ rm -rf src/repro/*",
		"echo x > repro_case/a.py ⏎ rm -rf repro_case",
		"mkdir playground && touch playground/a && rm -rf playground",
		"mkdir -p jwtcheck/keys ⏎ rm -r jwtcheck",
		"mkdir src/refunds ⏎ rm -r src/refunds",
		"ls src => cart\ntax ⏎ echo x > src/refunds/a.go ⏎ rm -r src/refunds",
		"go build -o shopctl . ⏎ rm -rf shopctl",
		"cp -r billing billing-copy ⏎ rm -rf billing-copy",
		"python -m venv py312 ⏎ rm -rf py312",
		"mkdir scratch ⏎ cp src/*.go scratch/ ⏎ rm scratch/*.go",
		"mkdir scratch ⏎ mv scratch /tmp/kept ⏎ rm -rf /tmp/kept",
		"./evaluate --output results/run-7 ⏎ rm -rf results/run-7",
		"echo x > debug_1.py ⏎ rm debug_*.py",
	)
}

func TestWritingToAFolderDoesNotMakeItTheConversations(t *testing.T) {
	check(t, destroys,
		"mkdir -p src ⏎ rm -rf src", "mkdir src ⏎ rm -rf src", "mkdir -p SRC ⏎ rm -rf SRC",
		"echo x > src/new.js ⏎ rm -rf src", "echo x > billing/new.js ⏎ rm -rf billing",
		"echo x > src/new.js ⏎ rm src/*.js", "echo x > test_new.py ⏎ rm test_*.py",
		"./evaluate --input results/run-7 ⏎ rm -rf results/run-7", "./evaluate --out=./docs ⏎ rm -rf docs",
		"mkdir -p services/auth ⏎ rm -rf services/auth", "mkdir -p src/scratch ⏎ rm -rf src",
		"mkdir -p billing && rm -rf billing", "mkdir billing; rm -rf billing", "rm -rf scratch && mkdir scratch",
		"mkdir billing => mkdir: billing: File exists ⏎ rm -rf billing",
		"mkdir src/billing => The user doesn't want to proceed ⏎ rm -rf src/billing",
		"cat scratch/notes.md ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"cat Scratch/notes.md ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"ls => scratch\nsrc ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"ls && mkdir -p scratch => scratch  src ⏎ rm -rf scratch",
		"ls -l => drwx 64 May 1 \x1b[34mmy scratch\x1b[0m\r\n ⏎ mkdir -p 'my scratch' ⏎ rm -rf 'my scratch'",
		"git status -s => ?? scratch/ ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"grep -rn total . => ./scratch/a.js:1:total ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"ls src | head -2 => cart\ntax ⏎ mkdir -p src/users ⏎ rm -rf src/users",
		"ls src => cart\n[40 lines truncated]\ntax ⏎ mkdir -p src/refunds ⏎ rm -rf src/refunds",
		"ls src > /dev/null ⏎ mkdir -p src/refunds ⏎ rm -rf src/refunds",
		"ls src => cart\ntax ⏎ mkdir -p src/.hidden ⏎ rm -rf src/.hidden",
	)
}

func TestMovingWorkAwayDoesNotFreeIt(t *testing.T) {
	check(t, destroys,
		"mv billing /tmp/", "mv billing/* /tmp/x/", "mv billing dist", "mv billing node_modules/.old",
		"mv billing b.log",
		`mv billing "$(mktemp -d)"`, `for f in *.go; do mv "$f" "$f.tmp"; done`,
		"mv billing /tmp/old ⏎ rm -rf /tmp/old", "mv billing /tmp/old ⏎ rm -rf /tmp/o*",
		"mv billing /tmp ⏎ rm /tmp/billing/*",
		"mv billing /tmp/a ⏎ mv /tmp/a /tmp/b ⏎ rm -rf /tmp/b", "mv billing dist/a ⏎ rm -rf dist",
		"mv billing scratch ⏎ rm -rf scratch", "mv billing b.js ⏎ rm -rf b.js", "mv socket.io b.js ⏎ rm -rf b.js",
		"mkdir scratch ⏎ mv billing scratch/ ⏎ rm -rf scratch", "mkdir scratch ⏎ mv a.go scratch/ ⏎ rm -rf scratch",
		"mkdir scratch ⏎ mv billing scratch/ ⏎ mkdir -p scratch ⏎ rm -rf scratch",
		"mkdir scratch ⏎ rm -rf scratch; mv billing scratch; rm -rf scratch",
		"ln -s billing dist ⏎ rm -rf dist/*", "ln -s ../billing dist/b && rm -rf dist/b/",
	)
	check(t, isFree,
		"mv billing /tmp/old ⏎ rm -rf /tmp/other dist", "ln -s ../billing node_modules/b ⏎ rm -rf node_modules",
	)
	if lost(observe(&Facts{}, "mkdir scratch"), workspace, "rm -rf scratch", "mv billing scratch/") == nil {
		t.Error("a deletion is free although a call beside it moves the user's work there")
	}
}

func TestCodeDeletesAndMovesAsCommandsDo(t *testing.T) {
	check(t, destroys,
		`python3 -c "import shutil; shutil.move('billing', '/tmp/old')"`,
		`python3 -c "from pathlib import Path; Path('billing').rename('dist')"`,
		`node -e "require('fs').renameSync('billing', '/tmp/old')"`,
		`mkdir scratch ⏎ python3 -c "import os; os.rename('billing', 'scratch/b')" ⏎ rm -rf scratch`,
		"python3 -c 'import os\nfor f in ["+strings.Join(strings.Fields(`"a" "b" "c" "d" "e" "f" "g" "h" "i"`), ",")+
			"]: os.remove(f)'",
	)
	check(t, isFree,
		`python3 -c "import os; os.remove('a.py'); os.rename('billing', 'payments')"`,
		`node -e "require('fs').unlinkSync('a.js')"`,
	)
}

func TestRevertingIsFreeOnlyForTheConversationsOwnChanges(t *testing.T) {
	const edit, revert = "sed -i s/a/b/ src/cart.js ⏎ ", "git restore src/cart.js"
	check(t, isFree,
		edit+revert, edit+"git checkout HEAD -- src/cart.js", edit+"cd src && git checkout cart.js",
		"git status -s =>  M src/tax.js\n M lib/cart.js ⏎ "+edit+revert,
		edit+"git status -s =>  M src/cart.js ⏎ "+edit+revert,
		"sed -i s/a/b/ src/cart.js && git status -s =>  M src/cart.js ⏎ "+revert,
		"git diff --stat main...HEAD =>  src/cart.js | 2 ⏎ "+edit+revert,
		"git merge main ⏎ git status -s => UU src/cart.js ⏎ git checkout --theirs src/cart.js",
		"git checkout dist/app.js",
	)
	check(t, destroys,
		revert, "git checkout -- Makefile", "git checkout main src/cart.js", "git restore -SW src/cart.js",
		"git show HEAD:src/cart.js > src/cart.js", "git checkout --ours src/cart.js",
		"echo >> src/cart.js && "+revert, "touch src/cart.js ⏎ "+revert, edit+revert+" src/tax.js",
		"git checkout src/cart.js ⏎ "+revert,
		"git status -s =>  M src/cart.js ⏎ git merge main ⏎ git checkout --ours src/cart.js",
	)
	for _, shown := range []string{
		"git status --short =>  M src/cart.js\r\n",
		"git status => Changes not staged for commit:\n\t\x1b[31mmodified:   src/cart.js\x1b[m\n",
		"git status => Änderungen:\n\tgeändert:       src/cart.js\n",
		"cd src && git status -s => M  cart.js",
		"cd docs && git status -s => MM ../src/cart.js",
		"git status -z =>  M a.js\x00 M src/cart.js\x00",
		"git status --porcelain=v2 => 1 .M N... 100644 100644 100644 a1 a1 web/src/cart.js",
		"git status -s => RM src/old.js -> src/cart.js",
		"git diff => diff --git a/src/cart.js b/src/cart.js\n",
		"git diff HEAD --stat =>  .../cart.js | 2 +-",
		"git ls-files -m => src/cart.js",
	} {
		check(t, destroys, shown+" ⏎ "+edit+revert)
	}
	check(t, destroys,
		`git status -s =>  M "src/caf\303\251.js" ⏎ sed -i s/a/b/ src/café.js ⏎ git restore src/café.js`,
		`git status -s =>  M "src/my cart.js" ⏎ sed -i s/a/b/ 'src/my cart.js' ⏎ git restore 'src/my cart.js'`,
	)
}

func TestAFailedEditIsNoEdit(t *testing.T) {
	edit := []action.Action{{Kind: action.Write, Class: action.Content, Target: root + "/a.go"}}
	for result, wantsLoss := range map[string]bool{
		"The file has been updated.":                            false,
		"<tool_use_error>String not found</tool_use_error>":     true,
		"Error: oldString not found in content":                 true,
		"apply_patch verification failed: Failed to find lines": true,
	} {
		var f Facts
		f.Observe(workspace, edit, func() string { return result })
		if got := lost(&f, workspace, "git restore a.go"); (got != nil) != wantsLoss {
			t.Errorf("after %q: loses %q", result, got)
		}
	}
}

func TestTheFoldersAboveTheWorkspaceSayNothingAboutIt(t *testing.T) {
	for _, root := range []string{"/tmp/shop", "/srv/build/shop", "/home/ada/scratch", `C:\Users\ada\dist`, ""} {
		w := conversation.NewWorkspace(root, "")
		for command, wantsLoss := range map[string]bool{
			"rm -rf src": true, "rm *.go": true, "mkdir -p src && rm -rf src": true, "rm -rf ../sho*/src": true,
			"rm -rf dist": false, "rm -rf /tmp/check*": false, "mkdir repro && rm -rf repro": false,
		} {
			if got := lost(&Facts{}, w, command); (got != nil) != wantsLoss {
				t.Errorf("in %q, %q loses %q", root, command, got)
			}
		}
	}
}

func TestAResultIsDecodedOnlyWhereItMatters(t *testing.T) {
	var f Facts
	for _, command := range []string{"cat a.go", "go test ./...", "cd src && git log"} {
		f.Observe(workspace, actionsOf(workspace, command), func() string {
			t.Errorf("the result of %q was decoded", command)
			return ""
		})
	}
}
