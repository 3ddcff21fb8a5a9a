/// `follow`: the targets of references, each once, breadth first.
package final class FollowOperator: Pipe {
    private let references: Node
    private let resolver: ReferenceResolver
    /// Nil for one step, which may lead back to a starting document.
    private let depth: (() throws -> Int)?
    /// Whether the starting documents are from the collection of the targets.
    private let startsInTarget: () throws -> Bool
    private let monitor: Monitor
    private var steps: Int = 1
    private var starts: [Row] = []
    /// The ordinals of the documents reached so far.
    private var reached: Set<Int> = []

    package init(
        _ references: Node, resolver: ReferenceResolver, depth: (() throws -> Int)?,
        startsInTarget: @escaping () throws -> Bool, monitor: Monitor,
        next: Operator
    ) {
        self.references = references
        self.resolver = resolver
        self.depth = depth
        self.startsInTarget = startsInTarget
        self.monitor = monitor
        super.init(next: next)
    }

    package override func start(_ form: ResultForm) throws {
        steps = try depth?() ?? 1
        starts = []
        reached = []
        try super.start(form)
    }

    package override func push(_ row: borrowing Row) throws -> Bool {
        let value = try references.evaluate(row)
        guard depth != nil else { return try step(from: value) { _ in } }
        try resolver.resolve(value)
        starts.append(row.kept())
        return true
    }

    /// Pushes the targets that are new. False once no more are wanted.
    private func step(from references: Value, onReaching: (Row) throws -> Void) throws -> Bool {
        guard let target = try resolver.resolve(references) else { return true }
        return try !references.containsLeaf(at: []) { reference in
            guard let place = try resolver.place(for: reference), reached.insert(place.ordinal).inserted,
                let row = try target.table.row(at: place)
            else { return false }
            try onReaching(row)
            return try !next.pushNamingErrors(row)
        }
    }

    package override func finish() throws {
        if let target = resolver.known, !starts.isEmpty { try walk(target) }
        try next.finish()
    }

    private func walk(_ target: ResolvedTarget) throws {
        if try startsInTarget() {
            for start in starts {
                let key = target.key.value(of: start) ?? start.value
                try key.forEachLeaf { if let place = try resolver.place(for: $0) { reached.insert(place.ordinal) } }
            }
        }
        var frontier = try starts.map { try references.evaluate($0) }
        var remaining = steps
        while remaining > 0, !frontier.isEmpty {
            remaining -= 1
            var following: [Value] = []
            for value in frontier {
                try monitor.check()
                let goesOn = try step(from: value) { row in
                    if remaining > 0 { following.append(try references.evaluate(row).copied()) }
                }
                guard goesOn else { return }
            }
            frontier = following
        }
    }
}

extension Value {
    /// Without the rest of the document that it is a part of.
    fileprivate func copied() -> Value {
        rawContainer.map { Value(token: $0.copied()) } ?? kept()
    }
}
