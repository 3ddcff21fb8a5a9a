import DocCore
import DocPlan
import DocSyntax

package struct Variable {
    package let value: Value
    /// Where the value came from, for doubts and references.
    var origin: Origin?
    /// Of the sources that it was made from.
    package var shortfalls: [Shortfall] = []
    /// As it counts against the limits, once that has been needed.
    package var size: Int?
}

/// Names a piece of state that the main thread, the workers and the probes share.
struct SiteID: Hashable {
    /// What it is for, among those at one place.
    enum Purpose: Hashable {
        case expansion, invariant, membership, sortBar, reference, join, hashedRows, computedField, referrers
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
}

enum DoubtSubject {
    case general, field, kinds, sameSides, foldedList, container, countedObject, constantName, pattern, nearMiss
    case dateOrder, severalTargets, mixedClasses

    /// Whether it is only a warning in `let`, `if` and the like, which other doubts fail.
    var failsOnlyWrites: Bool { self == .severalTargets || self == .mixedClasses }
}

/// What the expressions of one statement share.
package final class Context {
    package let catalog: Catalog
    package private(set) var variables: [String: Variable]
    /// Whether a scan checks the rest of its file after the pipeline has stopped.
    let checksWholeFiles: Bool
    /// The fields that the statement reads directly after `->`.
    let carriedFields: Set<String>
    /// The stage by which the statement changes a collection, if it does.
    package let write: Stage?
    let now: Instant = .now
    /// Set where a program has put the statement together, and nobody has written anything that could be a slip.
    var ignoresDoubts: Bool = false
    private(set) var isClosed: Bool = false
    private(set) var warnings: [Diagnostic] = []
    private let expressions: [Expression]
    private var sites: [SiteID: AnyObject] = [:]
    private var uses: [SiteID: Int] = [:]
    private var doubts: [(doubt: Doubt, subject: DoubtSubject)] = []
    /// Those of the variables that the statement reads and the blocks that it is in, which have been warned of.
    private var inherited: [Shortfall] = []

    package init(catalog: Catalog, variables: [String: Variable], expressions: [Expression], checksWholeFiles: Bool) {
        self.catalog = catalog
        self.variables = variables
        self.expressions = expressions
        self.checksWholeFiles = checksWholeFiles
        write = expressions.lazy.compactMap(\.writingStage).first
        carriedFields = Dependencies.fieldsAfterArrows(
            in: expressions + catalog.declarations.definitions.map(\.expression)
                + catalog.declarations.functions.compactMap(\.body))
    }

    package var monitor: Monitor { catalog.workspace.monitor }
    package var options: SessionOptions { catalog.workspace.options }
    package var deletes: Bool { if case .change(.delete) = write?.kind { true } else { false } }

    /// Lets go of everything, as a variable's origin may outlast the statement.
    package func close() {
        isClosed = true
        (variables, sites, doubts) = ([:], [:], [])
    }

    // MARK: Shared state

    /// The one object for a site, however often its place is compiled.
    func state<State: AnyObject>(for site: SiteID, make: () -> State) -> State {
        if let known: State = existingState(for: site) { return known }
        let state = make()
        sites[site] = state
        if case .doubt(let subject) = site.purpose, let doubt = state as? Doubt { doubts.append((doubt, subject)) }
        return state
    }

    func existingState<State: AnyObject>(for site: SiteID) -> State? {
        sites[site].map { unsafeDowncast($0, to: State.self) }
    }

    /// The number of the use of a computed field or a function at that site.
    func use(at site: SiteID) -> Int {
        if uses[site] == nil { uses[site] = uses.count + 1 }
        return uses[site] ?? 0
    }

    // MARK: Warnings

    package func warn(_ warning: Diagnostic) {
        warnings.append(warning)
    }

    package func warn(_ message: String, at span: ScriptSpan?, hint: String? = nil) {
        warn(Diagnostic(message, at: span, hint: hint, kind: .warning))
    }

    var allWarnings: [Diagnostic] { catalog.remote.shortfalls.filter { $0.innerList == nil }.map(\.warning) + warnings }

    /// Those on the sources that it has read which concern what it does.
    var relevantRemarks: [Remark] {
        guard case let all = catalog.remarks, !all.isEmpty else { return [] }
        return all.filter(FieldUses(in: expressions).concern)
    }

    /// Looks into what evaluation has noted. A doubt is thrown if `isFatal`, and is a warning otherwise.
    func settleDoubts(isFatal: Bool) throws {
        let noted = ignoresDoubts ? [] : doubts.filter(\.doubt.isRaised)
        doubts.removeAll { $0.doubt.isRaised }
        for (doubt, subject) in noted {
            guard var diagnostic = try doubt.diagnostic(),
                !warnings.contains(where: { $0.message == diagnostic.message })
            else { continue }
            if isFatal, diagnostic.kind == .failure, write != nil || !subject.failsOnlyWrites { throw diagnostic }
            diagnostic.kind = .warning
            warnings.append(diagnostic)
        }
    }

    // MARK: Sources that gave less than all

    package var shortfalls: [Shortfall] { catalog.remote.shortfalls + inherited }

    func inherit(_ shortfalls: [Shortfall]) {
        for new in shortfalls where inherited.count < 100 {
            if !inherited.contains(where: { $0.warning.message == new.warning.message && $0.innerList == new.innerList }
            ) {
                inherited.append(new)
            }
        }
    }

    func forgetShortfalls() {
        (catalog.remote.shortfalls, inherited) = ([], [])
    }

    /// Those that concern what this statement reads, as a variable made by it is to carry them.
    var shortfallsOfResult: [Shortfall] {
        shortfalls.map { shortfall in
            var reached = shortfall
            if shortfall.innerList.map(mentions) == true { reached.innerList = nil }
            return reached
        }
    }

    private func mentions(field: String) -> Bool {
        expressions.contains { $0.containsDescendant { $0.pathSteps?.contains { $0.fieldName == field } == true } }
    }

    /// Throws if a write rests on a reply that is not all that was asked for.
    func requireWholeReplies(isRemoval: Bool) throws {
        for shortfall in shortfallsOfResult where shortfall.innerList == nil {
            if shortfall.consequence == .failsWrites || (isRemoval && shortfall.consequence == .failsRemovals) {
                throw shortfall.warning.asFailure
            }
        }
    }
}
