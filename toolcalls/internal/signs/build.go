package signs

import (
	"path"
	"strings"
)

const gradleSteps = "exec( exec{ Exec commandLine .execute( ProcessBuilder URL( toURL"

// buildSteps lists, for the build scripts that a tool runs as a whole, the
// words with which they reach beyond the build.
var buildSteps = map[string]string{
	"build.gradle":        gradleSteps,
	"build.gradle.kts":    gradleSteps,
	"settings.gradle":     gradleSteps,
	"settings.gradle.kts": gradleSteps,
	"pom.xml":             "exec-maven-plugin maven-antrun-plugin <executable>",
	"cmakelists.txt":      "execute_process COMMAND DOWNLOAD UPLOAD FetchContent ExternalProject",
	"build.ninja":         "command",
}

// InBuildScript returns a BuildStep if the file is a build script and text has one.
func InBuildScript(name, text string) []Sign {
	for step := range strings.FieldsSeq(buildSteps[strings.ToLower(path.Base(name))]) {
		if strings.Contains(text, step) {
			return []Sign{{Kind: BuildStep}}
		}
	}
	return nil
}
