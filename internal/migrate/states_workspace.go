package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tfeach/tfeach/internal/addr"
	"github.com/tfeach/tfeach/internal/sets"
)

// checkWorkspace returns an error if the selected roots have states, and none has
// the workspace that --workspace names. Call it once the states have been read.
func (r *run) checkWorkspace() error {
	if r.opts.Workspace == "" || r.opts.StateFile != "" || r.opts.PlanJSON != "" {
		return nil
	}
	var names []string
	for _, root := range r.tree.Roots(r.tree.Selected()...) {
		cached, _ := r.workspaces.Load(root)
		remote, _ := cached.([]string)
		found, _ := r.tree.Deployments(r.tree.Load(root), remote)
		names = append(names, remote...)
		for _, d := range found {
			switch {
			case d.Remote && remote == nil, !d.Remote && !d.Absent && d.Workspace == r.opts.Workspace:
				return nil
			case d.StateFile != "":
				names = append(names, d.Workspace)
			}
		}
	}
	if names = sets.Sorted(names); len(names) == 0 || slices.Contains(names, r.opts.Workspace) {
		return nil
	}
	if name := addr.Suggest(r.opts.Workspace, names); name != "" {
		return fmt.Errorf("no selected root has a workspace %q; did you mean %q?", r.opts.Workspace, name)
	}
	return fmt.Errorf("no selected root has a workspace %q, only %s", r.opts.Workspace, strings.Join(names, ", "))
}
