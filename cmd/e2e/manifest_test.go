package e2e

import (
	"go/ast"
	"go/constant"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"weft/cmd/internal/cli"
	"weft/kernel/sdk"
)

const (
	sdkPackage      = "weft/kernel/sdk"
	servicesPackage = "weft/plugins/internal/services"
)

func TestManifestsDeclareReferencedServices(t *testing.T) {
	t.Parallel()
	manifests := map[string]sdk.Manifest{}
	for _, plugin := range cli.BundledPlugins() {
		pluginType := reflect.Indirect(reflect.ValueOf(plugin)).Type()
		manifests[pluginType.PkgPath()] = plugin.Manifest()
	}
	config := &packages.Config{Mode: packages.LoadSyntax}
	loaded, err := packages.Load(config, append(slices.Collect(maps.Keys(manifests)), servicesPackage)...)
	requireNoError(t, err)
	if packages.PrintErrors(loaded) > 0 {
		t.Fatal("the plugin packages have type errors")
	}
	servicesIndex := slices.IndexFunc(loaded, func(pkg *packages.Package) bool { return pkg.PkgPath == servicesPackage })
	operationKeys := findOperationKeys(loaded[servicesIndex])
	if len(operationKeys) == 0 {
		t.Fatalf("found no operations in %s", servicesPackage)
	}
	referenceCount := 0
	for _, pkg := range slices.Delete(loaded, servicesIndex, servicesIndex+1) {
		manifest := manifests[pkg.PkgPath]
		declared := slices.Concat(manifest.Provides, manifest.Requires, manifest.Uses)
		for identifier, object := range pkg.TypesInfo.Uses {
			key := resolveServiceKey(object, operationKeys)
			if key == "" {
				continue
			}
			referenceCount++
			if !slices.Contains(declared, "service:"+key) {
				t.Errorf("%s: %s refers to %s, but its Provides, Requires and Uses omit %q",
					pkg.Fset.Position(identifier.Pos()), manifest.ID, object.Name(), "service:"+key)
			}
		}
	}
	if referenceCount == 0 {
		t.Error("found no references to services in the bundled plugins")
	}
}

// findOperationKeys maps the name of each Operation variable in pkg to its service key.
func findOperationKeys(pkg *packages.Package) map[string]string {
	keys := map[string]string{}
	for _, initializer := range pkg.TypesInfo.InitOrder {
		variable := initializer.Lhs[0]
		if !strings.HasPrefix(variable.Type().String(), servicesPackage+".Operation[") {
			continue
		}
		for node := range ast.Preorder(initializer.Rhs) {
			expression, _ := node.(ast.Expr)
			if value := pkg.TypesInfo.Types[expression].Value; value != nil {
				keys[variable.Name()] = constant.StringVal(value) // The key is the first field.
				break
			}
		}
	}
	return keys
}

// resolveServiceKey returns the service key that object denotes, or "" if object is not
// a key constant or an operation.
func resolveServiceKey(object types.Object, operationKeys map[string]string) string {
	if object.Pkg() == nil || object.Parent() != object.Pkg().Scope() {
		return ""
	}
	inServices, inSDK := object.Pkg().Path() == servicesPackage, object.Pkg().Path() == sdkPackage
	keyConstant, isConstant := object.(*types.Const)
	switch {
	case isConstant && inServices && strings.HasSuffix(object.Name(), "Key"),
		isConstant && inSDK && strings.HasSuffix(object.Name(), "Service"):
		return constant.StringVal(keyConstant.Val())
	case inServices:
		return operationKeys[object.Name()]
	}
	return ""
}
