import DocBase
import DocCore
import DocSource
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
    /// Whether it writes or exports.
    private let hasEffect: Bool
    let now: Instant = .now
    /// Set where a program has put the statement together, and nobody has written anything that could be a slip.
    var ignoresDoubts: Bool = false
    let prefiltering: PrefilterRecord = PrefilterRecord()
    /// Whether a scan that ends before its rows are used may go by a guess, as the statement can still start again.
    var mayGuess: () -> Bool = { false }
    private(set) var isClosed: Bool = false
    private(set) var warnings: [Diagnostic] = []
    private let expressions: [Expression]
    private var sites: [SiteID: AnyObject] = [:]
    private var uses: [SiteID: Int] = [:]
    private var doubts: [(doubt: Doubt, subject: DoubtSubject)] = []
    /// Those of the variables that the statement reads and the blocks that it is in, which have been warned of.
    private var inherited: [Shortfall] = []
    private var readCollections: [Dataset] = []
    private var advisers: [(inout Diagnostic) throws -> Void] = []

    package init(catalog: Catalog, variables: [String: Variable], expressions: [Expression], checksWholeFiles: Bool) {
        self.catalog = catalog
        self.variables = variables
        self.expressions = expressions
        self.checksWholeFiles = checksWholeFiles
        write = expressions.lazy.compactMap(\.writingStage).first
        hasEffect = expressions.contains {
            if case .pipeline(let pipeline) = $0.kind { pipeline.effect != nil } else { false }
        }
        carriedFields = Dependencies.fieldsAfterArrows(
            in: expressions + catalog.declarations.definitions.map(\.expression)
                + catalog.declarations.functions.compactMap(\.body))
    }

    package var monitor: Monitor { catalog.workspace.monitor }
    package var options: SessionOptions { catalog.workspace.options }
    package var deletes: Bool { if case .change(.delete) = write?.kind { true } else { false } }

    /// Lets go of everything, as a variable's origin may outlast the statement.
    package func close() {
        (isClosed, mayGuess) = (true, { false })
        (variables, sites, doubts, advisers, readCollections) = ([:], [:], [], [], [])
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

    /// Also the tentative ones.
    func doubts(within span: ScriptSpan) -> [Doubt] {
        sites.compactMap { $0.lies(within: span) ? $1 as? Doubt : nil }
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

    /// Has the statement's error looked into, should there be one, once its scans have stopped.
    func advise(_ adviser: @escaping (inout Diagnostic) throws -> Void) {
        if advisers.count < 100 { advisers.append(adviser) }
    }

    /// The error with what the data say of its cause.
    func explaining(_ error: any Error) -> any Error {
        guard var diagnostic = error as? Diagnostic, diagnostic.kind == .failure, diagnostic.unfit != nil else {
            return error
        }
        for adviser in advisers {
            do { try adviser(&diagnostic) } catch { return Diagnostic.placing(error, at: diagnostic.span) }
        }
        return diagnostic
    }

    /// Looks into what evaluation has noted. A doubt is thrown if `isFatal`, and is a warning otherwise.
    func settleDoubts(isFatal: Bool) throws {
        try monitor.requireWholeWalks()
        let noted = ignoresDoubts ? [] : doubts.filter(\.doubt.isRaised)
        doubts.removeAll { $0.doubt.isRaised }
        for (doubt, subject) in noted {
            guard let diagnostic = try doubt.diagnostic(),
                !warnings.contains(where: { $0.message == diagnostic.message })
            else { continue }
            let isForgiven =
                catalog.hints.forgivesReads && !hasEffect && !diagnostic.hints.contains { $0.hasPrefix("did you mean") }
            if isFatal, !isForgiven, diagnostic.kind == .failure, hasEffect || !subject.failsOnlyWrites {
                throw diagnostic
            }
            warnings.append(diagnostic.kind == .note ? diagnostic : diagnostic.asWarning)
            if diagnostic.kind == .failure || subject == .sameSides {
                inherit([Shortfall(diagnostic, diagnostic.kind == .failure ? .failsWrites : .failsRemovals)])
            }
        }
        if isFatal, hasEffect { try requireWholeReplies(isRemoval: false) }
    }

    // MARK: Results that a write must not rest on

    package var shortfalls: [Shortfall] { catalog.remote.shortfalls + inherited }

    /// Notes a collection that the result is made from, which the one that is written to is not.
    func noteRead(_ collection: Dataset) {
        guard readCollections.count < 20, !readCollections.contains(where: { $0.table === collection.table }) else {
            return
        }
        readCollections.append(collection)
    }

    /// Looks at whether what it has read was an answer at all.
    func noteNonAnswers() throws {
        for collection in readCollections where collection.address.keying != .always || collection.source.isServed {
            guard let reason = try collection.source.nonAnswer(as: collection.table) else { continue }
            inherit([
                Shortfall(
                    "\(reason), which does not tell what is to stay",
                    hint: "an empty list is []; to empty the collection, write `delete all`", .failsMirroring)
            ])
        }
        readCollections = []
    }

    /// Whether it picks documents by what something else lacks.
    private var testsAbsence: Bool { expressions.contains { $0.containsDescendant(where: \.testsAbsence) } }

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
            if shortfall.consequence == .failsMirroring, testsAbsence {
                reached = Shortfall(shortfall.warning, .failsRemovals)
            }
            return reached
        }
    }

    private func mentions(field: String) -> Bool {
        expressions.contains { $0.containsDescendant { $0.pathSteps?.contains { $0.fieldName == field } == true } }
    }

    /// Throws if a write rests on a doubt, or on a reply that is not all that was asked for.
    func requireWholeReplies(isRemoval: Bool, isMirroring: Bool = false) throws {
        if isRemoval { try noteNonAnswers() }
        for shortfall in shortfallsOfResult where shortfall.innerList == nil {
            let fails =
                switch shortfall.consequence {
                case .none: false
                case .failsMirroring: isMirroring
                case .failsRemovals: isRemoval
                case .failsWrites: true
                }
            if fails { throw shortfall.warning.asFailure }
        }
    }
}

extension Expression {
    /// Whether it may hold because something that is not the document's own has no match.
    fileprivate var testsAbsence: Bool {
        func readsElsewhere(_ part: Expression) -> Bool {
            part.containsDescendant { inner in
                switch inner.kind {
                case .variable, .collection, .from: true
                default: false
                }
            }
        }
        switch kind {
        case .not(let operand): return readsElsewhere(operand)
        case .comparison(let comparison, let left, let right):
            let isNegative = comparison == .notIn || comparison == .notEqual
            return (isNegative || left.literal != nil || right.literal != nil)
                && (readsElsewhere(left) || readsElsewhere(right))
        case .pipeline(let pipeline):
            return pipeline.stages.contains { stage in
                if case .join(let join) = stage.kind { return join.keepsUnmatched }
                if case .diff = stage.kind { return true }
                return false
            }
        default: return false
        }
    }
}
