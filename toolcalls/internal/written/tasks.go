package written

// A Task is a shell command that the conversation put into a task runner's file.
type Task struct {
	// File is a resolved path. Name is empty where it cannot be told, or where
	// the command may run with any task of the file.
	File, Name, Command string
	// Unseen says that commands were written which cannot be made out.
	Unseen bool
}

// Tasks returns the tasks written in, above or below dir.
func (f *Files) Tasks(dir string) []Task { return nil }
