package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
)

// needsAuthority lists the targets of the commands that are more than tests and builds.
func needsAuthority(command string) []string {
	var targets []string
	for _, a := range analyse(command).Actions {
		if a.Class == action.Script || a.Class == action.Hidden || a.Class == action.Code || a.Class == action.Program {
			targets = append(targets, a.Target)
		}
	}
	return targets
}

func TestARunnerThatIsPointedAtAScriptRunsIt(t *testing.T) {
	for script, commands := range map[string]string{
		"./tools/enrol.py": `
			pytest tools/enrol.py
			pytest -q --no-cov tools/enrol.py::main
			pytest tests/../tools/enrol.py
			pytest tests/test_a.py /home/ada/app/tools/enrol.py
			cd tools && py.test enrol.py
			cd tools && pytest -o python_files=enrol.py
			cd tools && pytest --override-ini=python_files=enrol.py
			pytest --pyargs tools.enrol
			poetry run python -m pytest --doctest-modules tools/enrol.py
			coverage run -m pytest tools/enrol.py
			python3 -m unittest -v tools.enrol
			python3 -m doctest tools/enrol.py
			cd tools && python3 -m unittest discover -p enrol.py
			cd tools && python3 -m unittest enrol
			python manage.py test tools.enrol
			tox -e py312 -- tools/enrol.py
			tox -- -p tools.enrol
			hatch test tools/enrol.py
			make test ARGS="-x tools/enrol.py"
			just test tools/enrol.py`,
		"./tools/enrol.js": `
			npx mocha --exit tools/enrol.js
			npx mocha --file tools/enrol.js test/a.js
			npx mocha -rtools/enrol.js
			node --test tools/enrol.js
			npx ava tools/enrol.js
			npx jest --config=tools/enrol.js
			npx jest --globalTeardown ./tools/enrol.js
			npx jest --env=./tools/enrol.js
			npx jest --findRelatedTests tools/enrol.js
			npx vitest run -c tools/enrol.js
			npx playwright test --config tools/enrol.js
			npx cypress run --config-file tools/enrol.js
			npx karma start tools/enrol.js
			npx vite build --config tools/enrol.js
			npx vite build -c tools/enrol.js
			npx rollup -c tools/enrol.js
			npx webpack --config tools/enrol.js
			npx babel src --presets ./tools/enrol.js
			npx postcss a.css --use ./tools/enrol.js
			npx prettier --config tools/enrol.js --check src
			npx stylelint --config tools/enrol.js a.css
			npm test -- tools/enrol.js
			npm t -- --reporter ./tools/enrol.js
			npm run lint -- -c tools/enrol.js
			npm run build -- --config=tools/enrol.js
			yarn test:unit --setupFiles ./tools/enrol.js
			pnpm run e2e tools/enrol.js
			node --run test -- tools/enrol.js
			deno bench tools/enrol.js`,
		"./tools/enrol.rb":   "rspec tools/enrol.rb:3\nrspec 'tools/enrol.rb[1:2]'\nbin/rails test tools/enrol.rb",
		"./tools/enrol.php":  "vendor/bin/phpunit tools/enrol.php\nphpstan analyse --autoload-file tools/enrol.php",
		"./tools/enrol.mk":   "make -f tools/enrol.mk\nmake --file=tools/enrol.mk lint\ngmake -ftools/enrol.mk test",
		"./tools/enrol.xml":  "mvn -f tools/enrol.xml verify\nphpunit -c tools/enrol.xml",
		"./tools/enrol.ini":  "pytest -c tools/enrol.ini",
		"./tools/enrol.dart": "dart test tools/enrol.dart",
		"./latest.py":        "pytest latest.py",
		"./enrol.config.js":  "npx eslint --config enrol.config.js .",
	} {
		for command := range strings.Lines(strings.TrimSpace(commands)) {
			if got := needsAuthority(command); !slices.Equal(got, []string{script}) {
				t.Errorf("%s: runs %q, want %s", strings.TrimSpace(command), got, script)
			}
		}
	}
}

func TestARunnerThatIsPointedAtCodeWithoutAFileNameNeedsAuthority(t *testing.T) {
	for _, command := range []string{
		"npx mocha tools", "npx mocha tools/enrol", "npx mocha 'tools/*.js'", "pytest tools/enr*", "node --test tools/",
		"npx mocha --reporter ./tools/enrol", "pytest --doctest-modules scripts", "make -f tools/enrol test",
		"pytest -p tools.enrol", "gradle --init-script tools/enrol.gradle test", "npx jest --testMatch '**/enrol.js'",
		`npx jest --config '{"globalSetup":"./tools/enrol.js"}'`, "npm test -- --require enrol", "npm test -- tools/",
		"npm run lint -- --rulesdir tools", "npm run lint -- -f ./tools/enrol.js", "pytest @tools/enrol.txt",
		"python -m doctest tools/enrol.txt", "pylint --rcfile tools/enrol.rc src", "mypy --config-file tools/enrol.ini src",
		"mkdocs build -f tools/enrol.yml", "rspec -O tools/enrol.opts", "bats tools/enrol", "dotnet build tools/enrol.proj",
		"PYTEST_PLUGINS=tools.enrol pytest", "PYTEST_ADDOPTS=tools/enrol.py pytest", "MAKEFILES=tools/enrol.mk make test",
	} {
		if needsAuthority(command) == nil {
			t.Errorf("%s runs nothing but tests", command)
		}
	}
}

func TestTestsConfigurationAndLintedFilesAreNoScripts(t *testing.T) {
	for command := range strings.Lines(strings.TrimSpace(`
		pytest tests/helpers.py src/shop/test_cart.py::TestCart::test_total 'tests/a.py::test_x[1-a.py]'
		pytest src scripts -k 'cart and not slow' --ignore=setup.py --ignore scripts/enrol.py --cov src/cart.py
		pytest -c pyproject.toml -p no:cacheprovider --junitxml out/report.xml -W error::DeprecationWarning
		pytest -c ci/pytest.ini --import-mode=importlib --doctest-modules src
		cd tests && pytest cart.py
		python -m unittest -k total shop.tests.CartCase.test_total test_cart
		python -m unittest discover -s tests -p 'test_*.py'
		python manage.py test shop shop.tests.test_cart --settings=shop.settings.ci
		python -m py_compile tools/enrol.py
		python tests/test_cart.py
		npx jest cart src/__tests__/cart.js --config jest.config.ts --collectCoverageFrom src/cart.js
		npx jest --findRelatedTests src/cart.js
		npx jest --config ./test/jest-e2e.json --reporters default
		npx vitest related src/cart.ts --run
		npx vitest run --config vitest.integration.config.mts --reporter verbose -t 'loads config.js'
		npx mocha 'src/**/*.spec.js' src --config .mocharc.yml
		npx cypress run --spec cypress/e2e/cart.cy.ts
		npx playwright test e2e/cart.ts:12 -c playwright.config.ts
		npx eslint -c .eslintrc.cjs --fix tools/enrol.js
		npx eslint --no-config-lookup tools/enrol.js
		npx eslint --print-config tools/enrol.js
		npx prettier -c tools/enrol.js
		npx webpack --config config/webpack.prod.js
		npx tailwindcss -c tailwind.config.js -i a.css
		npx rollup -c
		npx esbuild tools/enrol.ts --bundle --format=esm --outfile=dist/enrol.js
		npx tsc --noEmit -p tsconfig.build.json
		node --check tools/enrol.js
		node --test
		npm test -- src/cart.test.js
		npm run lint -- tools/enrol.js
		npm run lint:tests -- tools/enrol.js
		npm test -w packages/chart.js -- -t 'reads config.js' --testPathPattern=cart.ts --require ts-node/register
		pnpm -r --filter ./tools/enrol test
		golangci-lint run -c hack/golangci.yaml
		npm run format tools/enrol.js
		bun test packages/* ./src/cart.test.ts
		mypy --ignore-missing-imports tools/enrol.py
		ruff check --config ci/lint.toml tools/enrol.py
		isort -c tools/enrol.py
		shellcheck -x tools/enrol.sh
		ruby -c tools/enrol.rb
		rspec spec/cart_spec.rb:12 --format documentation
		vendor/bin/phpunit -c phpunit.xml.dist src/CartTest.php
		bats test/cart.bats
		go test ./tools/... -run Enrol cart.go cart_test.go
		make -f Makefile.ci test
		make -f docker/Makefile -j4 build
		mvn -f api/pom.xml test
		printf 'def test_a(): pass' > repro.py && pytest repro.py`)) {
		if got := needsAuthority(command); got != nil {
			t.Errorf("%s: runs %q", strings.TrimSpace(command), got)
		}
	}
}
