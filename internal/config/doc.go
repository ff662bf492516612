// Package config reads Terraform and OpenTofu configuration without running an
// engine: the modules of a tree, who calls whom, and the deployments of each root.
//
// Every file reaches the other packages as an hclsyntax body. JSON is put into
// native syntax and 0.11 spellings are upgraded in memory, so nothing else has
// to know about dialects.
package config
