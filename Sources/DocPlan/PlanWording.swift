import DocCore

extension Plan {
    /// One line of `explain`.
    package struct Step {
        /// Of its node; nil for the start.
        package let id: Int?
        /// As the statement writes it.
        package let text: String
        package let action: String
    }

    /// `reading` words a scan, of which only the engine knows the size and the indexes.
    /// It also says whether the source will answer in the scan's place, which leaves nothing to share out.
    package func steps(reading: (Scan) throws -> (action: String, isAnswered: Bool)) rethrows -> [Step] {
        func step(_ id: Int?, _ span: ScriptSpan, _ action: String) -> Step {
            Step(
                id: id,
                text: span.shownText.split(whereSeparator: \.isWhitespace).joined(separator: " ").clipped(
                    to: id ?? 0 < -1 ? 200 : 50),
                action: action)
        }
        var steps: [Step]
        var shared = sharedParts
        switch start {
        case .scan(let scan):
            let (action, isAnswered) = try reading(scan)
            steps = [step(nil, pipeline.source.span, action)]
            if isAnswered { shared.removeFirst() }
        case .listing: steps = [step(nil, pipeline.source.span, "lists what docshell knows of the store")]
        case .values: steps = [step(nil, pipeline.source.span, "works the value out")]
        case .matches(let matches):
            let base = if case .collection(let collection) = matches.base { collection.label } else { "the value" }
            steps = [step(nil, pipeline.source.span, "goes through \(base), and gives each match as it is found")]
        case .hashed(let join):
            let index = join.test.bounds.isEmpty ? "a hash index" : "an ordered index"
            let action = "the rows so far go once into \(index), which answers for each outer document"
            steps =
                try join.rows.steps(reading: reading) + [
                    step(-1, join.keys[0].inner.span, action + Self.wording(of: join.held))
                ]
        }
        return steps
            + nodes.enumerated().map { position, node in
                step(
                    node.id, node.stage.span,
                    Self.action(of: node)
                        + (shared.contains { $0.positions.contains(position) } ? ", on every core" : ""))
            }
    }

    private static func action(of node: Node) -> String {
        if node.prefilter != nil { return "drops the documents that cannot be among the results" }
        if case .join = node.stage.kind { return node.stage.traits.action + wording(of: Held(node.otherSide.fields)) }
        if let last = node.bounds.last { return "sorts, holding only the documents that `\(last.name)` can reach" }
        if node.groupBound != nil {
            return "sorts the documents that may be among the first of their groups" + wording(of: node.held)
        }
        if node.totals?.isEmpty == false { return "groups, totalling `items` without keeping them" }
        guard case .groups = node.stage.traits.output else { return node.stage.traits.action + wording(of: node.held) }
        switch node.held {
        case .everything: return node.stage.traits.action
        case .nothing: return "groups without keeping `items`"
        case .fields(let fields):
            return "groups, keeping only \(fields.isEmpty ? "the count" : fields.listed()) of `items`"
        }
    }

    private static func wording(of held: Held) -> String {
        guard case .fields(let fields) = held, !fields.isEmpty else { return "" }
        return ", holding only \(fields.map(Names.quoted).listed())"
    }
}
