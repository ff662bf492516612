package legacy

import (
	"slices"
	"strings"
)

// The functions here hold what is known of blocks without asking a provider. A
// header is a block's type and labels, after those of the blocks around it.

// mapArguments lists the maps of the built-in and utility providers' types.
var mapArguments = map[string][]string{
	"external":               {"query"},
	"null_data_source":       {"inputs"},
	"null_resource":          {"triggers"},
	"template_dir":           {"vars"},
	"template_file":          {"vars"},
	"terraform_data":         {"input", "triggers_replace"},
	"terraform_remote_state": {"config", "defaults"},
}

// takesMap reports whether name, inside the block with this header, can only be an argument.
func takesMap(header []string, name string) bool {
	switch {
	case slices.Equal(header, []string{"locals"}):
		return true
	case isCall(header):
		// These are the blocks that current engines allow in a module call.
		return name != "lifecycle" && name != "_"
	case len(header) == 2:
		return header[0] == "variable" && name == "default" || header[0] == "output" && name == "value"
	case isResource(header):
		return slices.Contains(mapArguments[header[1]], name) || strings.HasPrefix(header[1], "random_") && name == "keepers"
	}
	return isProvisioner(header) && header[4] == "local-exec" && name == "environment"
}

// isMetaBlock reports whether name is a block of the language itself.
func isMetaBlock(header []string, name string) bool {
	return isResource(header) && name == "lifecycle" ||
		name == "connection" && (isResource(header) && header[0] == "resource" || isProvisioner(header)) ||
		slices.Equal(header, []string{"terraform"}) && name == "required_providers"
}

// isMetaArgument reports whether the engine reads name itself.
func isMetaArgument(header []string, name string) bool {
	return isResource(header) && (name == "count" || name == "depends_on" || name == "provider") ||
		isCall(header) && (name == "source" || name == "version")
}

func isResource(header []string) bool {
	return len(header) == 3 && (header[0] == "resource" || header[0] == "data")
}

func isCall(header []string) bool { return len(header) == 2 && header[0] == "module" }

func isLifecycle(header []string) bool {
	return len(header) == 4 && isResource(header[:3]) && header[3] == "lifecycle"
}

func isProvisioner(header []string) bool {
	return len(header) == 5 && header[0] == "resource" && header[3] == "provisioner"
}
