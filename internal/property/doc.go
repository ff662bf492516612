// Package property holds tfeach to its two promises on generated configurations,
// with a real engine as the judge. It has no code but its tests.
//
// Each seed gives one configuration, the engine and the flags. The long form is
//
//	scripts/test ./internal/property -v -configs 1000
//
// and "-seed N -configs 1 -keep DIR" repeats a failure and keeps its files.
package property
