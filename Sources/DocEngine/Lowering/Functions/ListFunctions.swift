import DocBase
import DocCore
import DocSyntax

extension FunctionDeclaration {
    static let lists: [FunctionDeclaration] = [
        .special(
            .init("count", optional: ["list"], traits: [.countsOnly, .folds], aggregate: .count),
            "The number of elements; 0 for null. In `summarize` and `window`, `count()` counts the documents, `count(E)` those where E is neither null nor false, and `count(distinct E)` its different values.",
            "users first get count(tags)", "2"
        ) { call in
            guard call.signature.aggregate == .count else { return try call.aggregating() }
            let call = call.folding
            // As a stage, it counts a collection without holding it.
            var pipeline =
                if case .pipeline(let inner) = call.arguments[0].kind { inner } else {
                    Pipeline(source: call.arguments[0])
                }
            guard pipeline.stages.isEmpty, Dependencies(of: pipeline.source).contains(.document) else {
                pipeline.stages.append(Stage(kind: .aggregate(.count, by: []), name: "count", span: call.span))
                return try PlanLowering(call.compiler).subquery(pipeline, in: call.scope).node
            }
            let watch = call.listWatch(
                countsObjects: true,
                hint:
                    "for an object's members write count(keys(x)), for text length(x), and for documents the stage: users count"
            )
            return try call.applying { arguments in
                try watch(arguments.first)
                var count = arguments.first.isList || arguments.first.isNull ? 0 : 1
                arguments.first.forEachElement { _ in count += 1 }
                return .integer(count)
            }.node
        },
        aggregate(.sum, "The sum, skipping nulls; 0 for nothing.", "sum([1, null, 2.5])", "3.5"),
        aggregate(.avg, "The mean, skipping nulls; null for nothing.", "avg(posts.likes)", "12.2"),
        aggregate(.median, "The middle value, skipping nulls.", "median([1, 9, 2, 4])", "3"),
        aggregate(.min, "The least value, skipping nulls.", #"min(["10", 9])"#, "9"),
        aggregate(.max, "The greatest value, skipping nulls.", "users first get max(friends->age)", "38"),
        aggregate(.stddev, "The standard deviation of a sample, skipping nulls.", "stddev([2, 4, 6])", "2"),
        aggregate(.variance, "The variance of a sample, skipping nulls.", "variance([2, 4, 6])", "4"),
        .special(
            .init("percentile", "list", "percent", traits: .folds, aggregate: .percentile),
            "The value that so many per cent are below, interpolated.", "percentile([10, 20, 30], 75)", "25"
        ) { try $0.aggregating() },
        .plain(
            .init("corr", "list", "list", traits: .folds, aggregate: .corr),
            "Pearson's correlation, skipping pairs with a null.", "corr([1, 2, 3], [6, 4, 2])", "-1"
        ) { arguments in
            let (xs, ys) = (arguments.first.asList, arguments.second.asList)
            guard xs.count == ys.count else {
                throw Diagnostic(
                    "`corr` needs lists of one length, and got \(xs.count.grouped) and \(ys.count.grouped) elements",
                    hint: "across documents, write summarize corr(a, b)")
            }
            var (accumulator, mixture) = (Accumulator(.corr), ClassMixture())
            for (x, y) in zip(xs, ys) { try accumulator.add(.list([x, y]), mixture: &mixture) }
            return try accumulator.result()
        },
        .plain(
            .init("list", "E", traits: [.givesElements, .folds], aggregate: .list),
            "In `summarize` and `window`, the values of E. Elsewhere, a list as it is and any other value in one.",
            "topics summarize ids: list(id)", #"{"ids":[1,2,3]}"#
        ) { .list($0.first.asList) },
        end(
            .init("first", "list", traits: [.givesElements, .folds], aggregate: .first), "The first element, or null.",
            "first([3, 4])",
            "3"
        ) {
            $0.first
        },
        end(
            .init("last", "list", traits: [.givesElements, .folds], aggregate: .last), "The last element, or null.",
            "last([3, 4])", "4"
        ) {
            $0.last
        },
        .plain(
            .init("distinct", "list", traits: [.givesElements, .dropsRepeats]), "The different elements.",
            #"distinct([1, 1.0, "1"])"#,
            #"1 "1""#
        ) {
            .list(ValueSet(.grouping, of: $0.first.asList).values)
        },
        .plain(
            .init("flatten", "list", traits: .givesElements),
            "The elements of nested lists, at any depth, in one list.", "flatten([1, [2, [3]]])",
            "1 2 3"
        ) { arguments in
            var leaves: [Value] = []
            if !arguments.first.isNull {
                try arguments.first.forEachLeaf {
                    try Meter.charge()
                    leaves.append($0)
                }
            }
            return .list(leaves)
        },
        .plain(.init("reverse", "list", traits: .givesElements), "The elements, last first.", "reverse([1, 2])", "2 1")
        {
            .list($0.first.asList.reversed())
        },
        .plain(
            .init("join", "list", "separator"), "The elements as one text. Nulls are left out.",
            #"join(topics.name, ", ")"#,
            #""garden, kitchen, workshop""#
        ) { arguments in
            guard !arguments.first.isNull else { return .null }
            return .string(
                try Bytes(
                    joining: arguments.first.asList.filter { !$0.isNull }.map(\.writtenText),
                    separator: arguments.text(1)
                ))
        },
        quantifier(
            .init("any", "list", "E", traits: .iterates),
            "Whether E is true for some element, which it sees as `this`.", "any([1, 5], this > 4)",
            "true", decisive: true),
        quantifier(
            .init("all", "list", "E", traits: .iterates), "Whether E is true for every element.",
            "users first get all(friends->this, isActive)",
            "false", decisive: false),
        FunctionDeclaration(
            .init("referrers", "C.PATH", traits: .takesFieldName), "The documents of C whose PATH refers to this one.",
            "authors first get referrers(posts.authorId).id", "1 3"
        ) { call in
            throw Diagnostic("`referrers` takes a collection and a field", at: call.span)
        },
    ]

    private static func aggregate(_ aggregate: Aggregate, _ summary: String, _ example: String, _ result: String)
        -> FunctionDeclaration
    {
        .special(.init(aggregate.rawValue, "list", traits: .folds, aggregate: aggregate), summary, example, result) {
            try $0.aggregating()
        }
    }

    private static func end(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String,
        pick: @escaping @Sendable ([Value]) -> Value?
    ) -> FunctionDeclaration {
        FunctionDeclaration(signature, summary, example, result) { call in
            let watch = call.isComparedWithItsArgument ? call.listWatch(hint: "") : nil
            return try call.applying { arguments in
                try watch?(arguments.first)
                return pick(arguments.first.asList) ?? .null
            }
        }
    }

    private static func quantifier(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String, decisive: Bool
    ) -> FunctionDeclaration {
        .special(signature, summary, example, result) { call in
            let (list, known) = try call.compiler.compile(call.arguments[0], in: call.scope)
            let elements = Pipeline(source: call.arguments[0])
            let origin =
                known
                ?? Origin(
                    Provenance(
                        results: "element of the list", of: nil,
                        contains: PlanLowering(call.compiler).rerun(elements, in: call.scope)
                    ))
            let cell = OuterCell()
            let condition = try call.compiler.node(
                call.arguments[1], in: call.scope.inner(document: origin, cell: cell))
            return ClosureNode { row in
                let elements = try list.evaluate(row).asList
                let isDecided = try cell.holding(row.value) {
                    try elements.contains { element in
                        try Meter.charge(4)
                        return try condition.test(Row(element)) == decisive
                    }
                }
                return .bool(isDecided == decisive)
            }
        }
    }
}

extension Call {
    fileprivate var folding: Call {
        var call = self
        call.scope.aggregate = (name, arguments[0])
        return call
    }

    /// The call's aggregate, over the elements of its first argument.
    fileprivate func aggregating() throws -> Node {
        let (call, aggregate) = (folding, signature.aggregate ?? .count)
        let watch = call.listWatch(hint: "across documents, write \(summarizing)")
        let (list, origin) = try compiler.compile(arguments[0], in: call.scope)
        let order = compiler.linter.watch(for: aggregate, of: arguments[0], origin: origin, at: span)
        let percent = aggregate == .percentile ? try node(1) : nil
        return ClosureNode(at: span) { row in
            let value = try list.evaluate(row)
            try watch(value)
            return try Accumulator.result(
                of: aggregate, over: value, percent: percent.map { try Number(percent: $0.evaluate(row)) }, watch: order
            )
        }
    }

    private var summarizing: String {
        (scope.input.map { $0.span.shownText.clipped(to: 60) } ?? "…")
            + " summarize \(span.shownText.clipped(to: 60)), with `by KEY` for each group"
    }

    fileprivate var isComparedWithItsArgument: Bool {
        arguments[0].fieldPaths(outsideFolds: false).contains(where: scope.comparedFields.contains)
    }

    /// The same over all the documents that reach this stage.
    private var acrossDocuments: String {
        guard let input = scope.input else { return "a subquery" }
        let (start, argument) = (input.span.shownText.clipped(to: 100), arguments[0].span.shownText)
        let rows = (input.source.startsWithCollection && !start.hasPrefix("@") ? "@" : "") + start
        let isPlain = input.stages.isEmpty && input.source.startsWithCollection && arguments[0].fieldNames != nil
        return isPlain ? "\(name)(\(rows).\(argument))" : "\(name)(\(rows) get \(argument))"
    }

    /// Raises a doubt if the first argument is a part of the document and is never a list. That is only a warning,
    /// unless the result is compared with that very part or an object is counted.
    fileprivate func listWatch(countsObjects: Bool = false, hint: String) -> (Value) throws -> Void {
        let argument = arguments[0]
        let isParameter = if case .parameter = argument.kind { true } else { false }
        guard argument.documentSteps != nil || isParameter || isComparedWithItsArgument,
            let doubt = compiler.linter.doubt(at: argument.span)
        else { return { _ in } }
        let (isCompared, name, isWorker) = (isComparedWithItsArgument, name, compiler.isWorker)
        let hint =
            isCompared
            ? "for that of all documents, write \(acrossDocuments)"
            : isParameter
                ? "a defined function sees one value; work the aggregate out in the stage, and pass it in" : hint
        return { value in
            guard !value.isList else { return doubt.dismiss() }
            guard !value.isNull else { return }
            try doubt.raise(onWorker: isWorker) {
                Diagnostic(
                    "`\(name)` works on a list, and got only single values, such as \(value.brief)", at: argument.span,
                    hint: hint,
                    kind: isCompared || (countsObjects && value.unwrapped.isObject) ? .failure : .warning)
            }
        }
    }
}

extension Expression {
    fileprivate var startsWithCollection: Bool {
        switch kind {
        case .collection: true
        case .path(let root, _): root.startsWithCollection
        default: false
        }
    }
}
