package config

import (
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// share settles which of the deployments in one workspace has its state, since only one can.
func (d *discovery) share(found []Deployment, workspace string) {
	local := d.storage.localState(workspace)
	var rivals []*Deployment
	for i, deployment := range found {
		if deployment.Workspace == workspace && deployment.StateFile == local && (deployment.Remote || local != "") {
			rivals = append(rivals, &found[i])
		}
	}
	if len(rivals) < 2 {
		return
	}
	if local != "" {
		owner := d.likeliestOwner(rivals, local)
		for _, rival := range rivals {
			if rival != owner {
				rival.StateFile = ""
			}
		}
		return
	}
	for _, rival := range rivals {
		if rival.Listed {
			rival.Initialised = false
		} else {
			rival.Hidden = "Several sets of variable values could be those of this workspace's state."
		}
	}
}

// likeliestOwner returns the deployment whose text values the state bears out
// best. That only picks the values to try: matching the instances tests them.
func (d *discovery) likeliestOwner(rivals []*Deployment, stateFile string) *Deployment {
	stored := storedWords(stateFile)
	scores := map[*Deployment]int{}
	for _, rival := range rivals {
		for _, variable := range d.root.Variables {
			if value := rival.valueOf(variable); value != cty.NilVal {
				scores[rival] += agreement(value, stored)
			}
		}
	}
	return slices.MaxFunc(rivals, func(a, b *Deployment) int { return scores[a] - scores[b] })
}

// agreement counts the words in a value that are stored, less those that are
// not. Words, unlike whole strings, survive being made into a longer name.
func agreement(value cty.Value, stored map[string]bool) int {
	score := 0
	for _, part := range cty.DeepValues(value) {
		if part.Type() != cty.String || !part.IsKnown() || part.IsNull() {
			continue
		}
		for word := range strings.FieldsFuncSeq(part.AsString(), separatesWords) {
			if stored[word] {
				score++
			} else {
				score--
			}
		}
	}
	return score
}

// storedWords returns the words in a state file. Whoever reads it as a state reports what is wrong with it.
func storedWords(path string) map[string]bool {
	text, _ := os.ReadFile(path)
	stored := map[string]bool{}
	for word := range strings.FieldsFuncSeq(string(text), separatesWords) {
		stored[word] = true
	}
	return stored
}

func separatesWords(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
