// Package toolcalls works out what a tool call would do. It parses, and never
// runs, what it is given.
package toolcalls
