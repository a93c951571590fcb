package board

import (
	"testing"

	"weft/kernel/sdk"
	"weft/kernel/sdk/sdktest"
)

func TestMain(m *testing.M) { sdktest.Main(m, func() sdk.Plugin { return New() }) }

func TestBoardRunsAsProcessPlugin(t *testing.T) { sdktest.RunAsProcess(t) }
