package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"
)

// Feature is a part of the language, named by the first Terraform version that has it.
type Feature string

// The features that a conversion may need.
const (
	Expressions     Feature = "0.12.0"
	ResourceForEach Feature = "0.12.6"
	Try             Feature = "0.12.20"
	ModuleForEach   Feature = "0.13.0"
	MovedBlocks     Feature = "1.1.0"
	Preconditions   Feature = "1.2.0"
)

var versionPattern = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// Allows reports whether required_version admits any version that has the
// feature. A constraint that does not parse rules nothing out.
func (m *Module) Allows(feature Feature) bool {
	if len(m.requiredVersions) == 0 {
		return true
	}
	allowed, known := m.allowed.Load(feature)
	if !known {
		allowed = admits(m.RequiredVersion(), feature, func(v *version.Version) bool { return !v.LessThan(feature.first()) })
		m.allowed.Store(feature, allowed)
	}
	return allowed == true
}

// Requires reports whether every version that required_version admits has the feature.
func (m *Module) Requires(feature Feature) bool {
	return !admits(m.RequiredVersion(), "0.0.0", func(v *version.Version) bool { return v.LessThan(feature.first()) })
}

// Compare orders features by the version that brought them.
func (f Feature) Compare(other Feature) int { return f.first().Compare(other.first()) }

func (f Feature) first() *version.Version { return version.Must(version.NewVersion(string(f))) }

// admits reports whether a constraint admits a version in a range, which starts at the lowest.
func admits(required string, lowest Feature, inRange func(*version.Version) bool) bool {
	constraints, err := version.NewConstraint(required)
	if err != nil {
		return true
	}
	// The first version that fits is the lowest, one that a constraint names, or the next after that.
	candidates := []*version.Version{lowest.first()}
	for _, text := range versionPattern.FindAllString(required, -1) {
		if named, err := version.NewVersion(text); err == nil {
			s := named.Segments64()
			candidates = append(candidates, named)
			if next, err := version.NewVersion(fmt.Sprintf("%d.%d.%d", s[0], s[1], s[2]+1)); err == nil {
				candidates = append(candidates, next)
			}
		}
	}
	return slices.ContainsFunc(candidates, func(v *version.Version) bool { return inRange(v) && constraints.Check(v) })
}

var lowerBound = regexp.MustCompile(`(>=?|~>)\s*v?((\d+\.\d+\.)?[\d.]+)`)

// Raise returns a constraint that admits no version before the feature's, and has the same upper bound.
func (f Feature) Raise(constraint string) string {
	switch bound := lowerBound.FindStringSubmatch(constraint); {
	case bound != nil && bound[1] != "~>":
		return strings.Replace(constraint, bound[0], ">= "+string(f), 1)
	case bound != nil && bound[3] != "" && strings.HasPrefix(string(f), bound[3]):
		return strings.Replace(constraint, bound[0], "~> "+string(f), 1)
	default:
		return constraint + ", >= " + string(f)
	}
}

// RequiredVersion returns the module's constraints, joined.
func (m *Module) RequiredVersion() string { return strings.Join(m.requiredVersions, ", ") }
