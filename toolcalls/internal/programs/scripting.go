package programs

import (
	"slices"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

func rubyTools() []program {
	bundle := suite("bundle bundler", options{flag: "-v"},
		wrapper("exec", 0, options{}),
		listed("install", "--frozen --deployment", options{text: "-j --jobs", touch: "--path", hides: "--gemfile"}),
		listed("update lock remove", "", options{}),
		installer("add", options{text: "-v --version -g --group", registry: "-s --source --git --github"}),
		verbs("check list show info version platform", action.Inspect),
		verbs("outdated", action.Remote),
	).withRun(func(c *call) {
		if len(c.given) == 0 {
			c.exec.Class = action.Client
			c.install(action.Manifest)
		}
	})
	return []program{
		bundle,
		suite("gem", options{flag: "-v"},
			installer("install = i update fetch", options{text: "-v --version", registry: "-s --source", touch: "-i --install-dir -n --bindir"}),
			installer("exec", options{}),
			verbs("list which contents", action.Inspect), builder("build", options{write: "-o"}), verbs("push yank owner", action.Publish),
		),
		builder("rspec cucumber", options{text: "-e --example -t --tag -f --format", loads: "-r", write: "-o", hides: "-O --options"}),
		builder("rubocop standardrb brakeman reek", options{use: "-c", loads: "-r", write: "-o"}),
		{names: "rails", class: action.Inspect, otherwise: named(action.Script), commands: []program{
			builder("test t routes", options{text: "-n"}),
			server("server = s", options{write: "-P --pid", hides: "-c --config -u --using"}),
		}},
		suite("jekyll", options{},
			builder("build", options{write: "-d --destination"}), server("serve s", options{write: "-d --destination"}),
		),
	}
}

func phpTools() []program {
	task := program{names: "run = run-script", class: action.Build, picks: true, run: func(c *call) { c.runTask(composerJSON, c.operand(0), c.after(1)) }}
	return []program{
		{names: "composer", class: action.Inspect, otherwise: &task, options: options{flag: "-n --no-interaction -q -v -V", chdir: "-d --working-dir"}, commands: []program{
			task, wrapper("exec", 0, options{}),
			{names: "install i update u upgrade remove dump-autoload dumpautoload", class: action.Client, run: func(c *call) {
				if c.install(action.Manifest); slices.Contains([]string{"update", "u", "upgrade"}, c.exec.Words[1]) {
					for _, operand := range c.operands {
						c.installNamed(operand)
					}
				}
				c.editedTasks(taskFiles{marks: composerJSON.marks}, nil)
			}},
			installer("require = req r create-project", options{registry: "--repository"}),
			suite("global", options{}, installer("require", options{})),
			verbs("show info validate why depends licenses", action.Inspect),
			verbs("outdated audit", action.Remote),
			verbs("config self-update", action.System),
		}},
		builder("phpunit pest paratest phpstan psalm phpcs phpmd behat phpspec", options{use: "-c --configuration -a", hides: "-d", write: "--coverage-html --coverage-clover --log-junit"}),
		formatter("php-cs-fixer phpcbf pint rector", "", options{}),
	}
}
