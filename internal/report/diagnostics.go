package report

import (
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/tfeach/tfeach/internal/fspath"
)

// maxDiagnosticLines bounds one diagnostic, whose range may span a whole file.
const maxDiagnosticLines = 30

// location returns the file and line of a diagnostic, or "" if it has none.
func (r *Report) location(diag *hcl.Diagnostic) (file string, line int) {
	if diag.Subject == nil {
		return "", 0
	}
	file = diag.Subject.Filename
	if filepath.IsAbs(file) {
		file = fspath.Relative(r.Base, file)
	}
	return file, diag.Subject.Start.Line
}

// severity is spelled as in SARIF's levels.
func severity(diag *hcl.Diagnostic) string {
	if diag.Severity == hcl.DiagWarning {
		return "warning"
	}
	return "error"
}

// diagnostic renders a diagnostic as the engines do, with a snippet of its source.
func (r *Report) diagnostic(diag *hcl.Diagnostic) string {
	// The expression and its context stay out, since HCL would print their values.
	bare := hcl.Diagnostic{Severity: diag.Severity, Summary: diag.Summary, Detail: diag.Detail}
	files := map[string]*hcl.File{}
	if file, line := r.location(diag); line > 0 {
		subject := *diag.Subject
		subject.Filename = oneLine(file)
		bare.Subject = &subject
		if src, ok := r.Sources[diag.Subject.Filename]; ok {
			files[subject.Filename] = &hcl.File{Bytes: src}
		}
	} else if file != "" {
		bare.Detail = "  in " + oneLine(file) + "\n\n" + bare.Detail
	}
	var text strings.Builder
	// A strings.Builder cannot fail.
	_ = hcl.NewDiagnosticTextWriter(&text, files, 0, false).WriteDiagnostic(&bare)

	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(text.String(), "\r\n", "\n")), "\n")
	for i, line := range lines {
		if !strings.Contains(bare.Detail, line) {
			lines[i] = clip(line)
		}
	}
	if len(lines) > maxDiagnosticLines {
		tail := lines[len(lines)-maxDiagnosticLines/2:]
		lines = append(append(lines[:maxDiagnosticLines/2:maxDiagnosticLines/2], "..."), tail...)
	}
	return Printable(strings.Join(lines, "\n"))
}
