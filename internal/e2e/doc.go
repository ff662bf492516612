// Package e2e tests the tfeach command against real deployments: a remote
// backend with locking, encrypted state, Terragrunt, published modules and an
// engine with no moved blocks. It has no code but its tests.
package e2e
