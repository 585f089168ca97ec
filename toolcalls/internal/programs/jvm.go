package programs

import (
	"strings"

	"github.com/hearsay-gateway/hearsay/toolcalls/action"
	"github.com/hearsay-gateway/hearsay/toolcalls/internal/effects"
)

func jvmTools() []program {
	return []program{
		{names: "gradle gradlew", class: action.Build, longOptions: true, run: runGradle, options: options{
			text: "--tests -x --exclude-task --console --warning-mode --max-workers --configuration --dependency -D -P", chdir: "-p --project-dir",
			hides: "-I --init-script -b --build-file -c --settings-file -g --gradle-user-home --include-build", publishes: "--scan",
		}},
		{names: "mvn mvnw mvnd", class: action.Build, longOptions: true, run: runMaven, options: options{
			text: "-pl --projects -P --activate-profiles -T --threads -rf --resume-from -D --define", flag: "-fae -ff -fn -am -amd -ntp -nsu", use: "-f --file", write: "-l --log-file",
			hides: "-s --settings -gs --global-settings -t --toolchains",
		}},
		runner("sbt ant mill", "", options{hides: "-f -buildfile -lib"}),
		suite("lein", options{}, builder("test check compile jar uberjar", options{}), listed("deps", "", options{}), verbs("deploy", action.Publish)),
		builder("javac kotlinc scalac", options{text: "-cp -classpath", write: "-d", hides: "-processor -processorpath -J -script"}),
		builder("ktlint detekt checkstyle scalafmt google-java-format", options{hides: "-R --ruleset --plugins"}),
	}
}

// javaProperties reports the -D properties that load code or name another repository.
func (c *call) javaProperties() {
	for _, property := range c.values("-D --define -P") {
		name, value, _ := property.Cut("=")
		lower := strings.ToLower(name)
		switch {
		case name == "artifact":
			c.installNamed(value)
		case isURL(value) || strings.Contains(value.Text, "://") || strings.Contains(lower, "proxyhost"):
			c.otherRegistry(c.name+" -D"+name, value)
		case property.IsUnknown(), strings.Contains(value.Text, "agent"), strings.Contains(value.Text, "-XX:On"), has("jvm", lower),
			hasPrefixOf("exec. maven.ext. maven.repo. maven.compiler.executable org.gradle.java.home", lower):
			c.Hidden(c.name+" -D"+name, "this property can run other code")
		}
	}
}

func runGradle(c *call) {
	c.javaProperties()
	c.editedBuildScript("build.gradle build.gradle.kts settings.gradle settings.gradle.kts")
	c.changesProject()
	for _, task := range c.operands {
		// The task's name follows the path of its project. Release is also a build variant.
		name := task.Text[strings.LastIndexByte(task.Text, ':')+1:]
		if hasPrefixOf("assemble compile lint test bundle", name) {
			name = strings.Replace(name, "Release", "", 1)
		}
		c.exec.Target += " " + task.Text
		if !task.IsLiteral() || !isConventional(name) && !has("tasks projects dependencies dependencyInsight classes jar shadowJar bootJar apiDump jacocoTestReport bootRun quarkusDev", name) {
			c.exec.Class = action.Script
		}
	}
}

func runMaven(c *call) {
	c.javaProperties()
	c.editedBuildScript("pom.xml")
	c.changesProject()
	for _, goal := range c.operands {
		c.exec.Target += " " + goal.Text
		plugin, name, _ := strings.Cut(goal.Text, ":")
		switch {
		case !goal.IsLiteral():
			c.exec.Class = action.Script
		case has("clean validate compile test-compile test package integration-test verify install site generate-sources", goal.Text):
		case has("dependency:tree dependency:list dependency:analyze dependency:resolve dependency:go-offline", goal.Text):
		case has("spring-boot:run quarkus:dev", goal.Text):
		case has("spotless formatter fmt checkstyle pmd spotbugs jacoco javadoc surefire failsafe compiler enforcer", plugin) && !strings.Contains(name, ":"):
		case has("deploy release", plugin):
			c.exec.Class = action.Publish
		case strings.Contains(name, ":"):
			// GROUP:ARTIFACT:GOAL fetches a plugin and runs it.
			artifact, _, _ := strings.Cut(name, ":")
			c.installNamed(effects.Literal(plugin + ":" + artifact))
			fallthrough
		default:
			c.exec.Class = action.Script
		}
	}
}
