import DocBase
import DocCore

/// What a piece of a statement is compiled for. One place may be compiled for each.
enum Role {
    case main
    /// Its nodes run on another thread, and only read what they share.
    case worker
    /// It runs a pipeline again to look into a doubt, and raises none.
    case probe
}

/// Names a piece of state that the main thread, the workers and the probes share.
struct SiteID: Hashable {
    /// What it is for, among those at one place.
    enum Purpose: Hashable {
        case expansion, sortBar, reference, computedField, referrers, heldKeys, scannedKeys, arrivals, schema
        case changeOfType
        /// A recheck works these out again.
        case join(isRecheck: Bool)
        case hashedRows(isRecheck: Bool)
        case invariant(isRecheck: Bool)
        case membership(isRecheck: Bool)
        case results(isRecheck: Bool)
        case tentativeDoubt(DoubtSubject)
        case doubt(DoubtSubject)
    }

    /// Tells apart the uses of a computed field or a function, whose text is the same for all of them. It is 0 for the
    /// statement's own text.
    private let use: Int
    private let script: ObjectIdentifier
    private let range: Range<Int>
    let purpose: Purpose

    init(_ purpose: Purpose, at span: ScriptSpan, use: Int) {
        self.use = use
        script = ObjectIdentifier(span.script)
        range = span.range
        self.purpose = purpose
    }

    func lies(within span: ScriptSpan) -> Bool {
        script == ObjectIdentifier(span.script) && span.range.contains(range.lowerBound)
    }
}

enum DoubtSubject {
    case general, field, kinds, sameSides, foldedList, container, countedObject, constantName, pattern, nearMiss
    case dateOrder, severalTargets, mixedClasses, zeros, period, scatteredMatch
    case arithmeticColumn, orderedColumn, testedColumn, comparedColumn

    /// Whether it is only a warning in `let`, `if` and the like, which other doubts fail.
    var failsOnlyWrites: Bool {
        [.severalTargets, .mixedClasses, .arithmeticColumn, .orderedColumn, .testedColumn].contains(self)
    }
}
