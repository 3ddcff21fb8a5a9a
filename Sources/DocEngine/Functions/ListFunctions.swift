import DocCore
import DocSyntax

extension FunctionDeclaration {
    static let lists: [FunctionDeclaration] = [
        .special(
            .init("count", "list", traits: [.countsOnly, .folds]), "The number of elements; 0 for null.",
            "users first get count(tags)", "2"
        ) { call in
            let call = call.folding
            // As a stage, it counts a collection without holding it.
            var pipeline =
                if case .pipeline(let inner) = call.arguments[0].kind { inner } else {
                    Pipeline(source: call.arguments[0])
                }
            guard pipeline.stages.isEmpty, Dependencies(of: pipeline.source).contains(.document) else {
                pipeline.stages.append(Stage(kind: .aggregate(.count, by: []), name: "count", span: call.span))
                return try call.compiler.compileSubquery(pipeline, in: call.scope).node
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
        end(
            .init("first", "list", traits: [.givesElements, .folds]), "The first element, or null.", "first([3, 4])",
            "3"
        ) {
            $0.first
        },
        end(.init("last", "list", traits: [.givesElements, .folds]), "The last element, or null.", "last([3, 4])", "4")
        {
            $0.last
        },
        .plain(
            .init("distinct", "list", traits: .givesElements), "The different elements.", #"distinct([1, 1.0, "1"])"#,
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
            if !arguments.first.isNull { arguments.first.forEachLeaf { leaves.append($0) } }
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
                    joining: arguments.first.asList.filter { !$0.isNull }.map(\.plainText), separator: arguments.text(1)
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
        .special(.init(aggregate.rawValue, "list", traits: .folds), summary, example, result) { call in
            let call = call.folding
            let watch = call.listWatch(
                hint: "across documents it is a stage: users \(call.name) age, or users \(call.name) age by city")
            let (list, origin) = try call.compiler.compile(call.arguments[0], in: call.scope)
            let order = call.compiler.orderWatch(call.arguments[0], origin: origin, at: call.span)
            return ClosureNode(at: call.span) { row in
                let value = try list.evaluate(row)
                try watch(value)
                return try Accumulator.result(of: aggregate, over: value, watch: order)
            }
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
                        results: "element of the list", of: nil, contains: call.compiler.rerun(elements, in: call.scope)
                    ))
            let (cell, monitor) = (OuterCell(), call.compiler.context.monitor)
            let condition = try call.compiler.node(
                call.arguments[1], in: call.scope.inner(document: origin, cell: cell))
            return ClosureNode { row in
                let elements = try list.evaluate(row).asList
                let isDecided = try cell.holding(row.value) {
                    try elements.contains { element in
                        if monitor.isCancelled { try monitor.check() }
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
        guard argument.documentSteps != nil || isComparedWithItsArgument, let doubt = compiler.doubt(at: argument.span)
        else { return { _ in } }
        let (isCompared, name, isWorker) = (isComparedWithItsArgument, name, compiler.isWorker)
        let hint = isCompared ? "for that of all documents, write \(acrossDocuments)" : hint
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
