package emulator

// modes is the bit set of terminal modes that a program can set.
type modes uint16

const (
	autoWrap modes = 1 << iota
	showCursor
	insertMode
	newlineMode
	cursorKeys
	bracketedPaste
	alternateScroll
	mousePresses // without releases or the wheel
	mouseClicks
	mouseDrags
	mouseMoves
	mouseSGR

	anyMouse     = mousePresses | mouseClicks | mouseDrags | mouseMoves
	initialModes = autoWrap | showCursor | alternateScroll
)

// The private modes that have side effects besides setting a bit.
const (
	modeOrigin          = 6
	modeOldAlternate    = 47
	modeAlternate       = 1047
	modeSaveCursor      = 1048
	modeAlternateCursor = 1049
)

func lookupANSIMode(number int) modes {
	switch number {
	case 4:
		return insertMode
	case 20:
		return newlineMode
	}
	return 0
}

func lookupPrivateMode(number int) modes {
	switch number {
	case 1:
		return cursorKeys
	case 7:
		return autoWrap
	case 9:
		return mousePresses
	case 25:
		return showCursor
	case 1000:
		return mouseClicks
	case 1002:
		return mouseDrags
	case 1003:
		return mouseMoves
	case 1006:
		return mouseSGR
	case 1007:
		return alternateScroll
	case 2004:
		return bracketedPaste
	}
	return 0
}

func (m *modes) setMode(mode modes, on bool) {
	if mode&anyMouse != 0 {
		*m &^= anyMouse // the mouse tracking modes are mutually exclusive
	}
	*m &^= mode
	if on {
		*m |= mode
	}
}

func (s *screen) setPrivateMode(number int, on bool) {
	switch number {
	case modeOrigin:
		s.cursor.originMode = on
		s.moveToAddress(0, 0)
	case modeOldAlternate, modeAlternate:
		s.showAlternate(on)
	case modeSaveCursor:
		if on {
			s.saveCursor()
		} else {
			s.restoreCursor()
		}
	case modeAlternateCursor:
		if on && !s.alternate {
			s.saveCursor()
			s.showAlternate(true)
		} else if !on && s.alternate {
			s.showAlternate(false)
			s.restoreCursor()
		}
	default:
		s.modes.setMode(lookupPrivateMode(number), on)
	}
}
