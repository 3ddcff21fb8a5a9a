import DocBase
import DocCore
import DocSyntax

extension FunctionDeclaration {
    static let windows: [FunctionDeclaration] = [
        window(
            .init("running", "AGGREGATE", traits: [.needsWindow, .takesAggregate]),
            "The aggregate over the group's documents up to this one.", "topics window n: running(sum(id)) get n",
            "1 3 6"
        ) { call in
            let (aggregator, origin) = try call.aggregator(call.arguments[0])
            return (.moving(aggregator, width: .max / 4), origin)
        },
        window(
            .init("moving", "AGGREGATE", "N", traits: [.needsWindow, .takesAggregate]),
            "The aggregate over the last N documents of the group, up to this one.",
            "topics window n: moving(avg(id), 2) get n", "1 1.5 2.5"
        ) { call in
            let (aggregator, origin) = try call.aggregator(call.arguments[0])
            return (.moving(aggregator, width: try call.count(1, atLeast: 1)), origin)
        },
        shifting("lag", "earlier", direction: -1, "null 1 2"),
        shifting("lead", "later", direction: 1, "2 3 null"),
        window(
            .init("row_number", traits: .needsWindow), "The document's position in its group, from 1.",
            "posts window n: row_number() by authorId get n", nil
        ) { _ in (.rowNumber, nil) },
        ranking(
            "rank", "1 more than the number of documents that sort before this one; `desc` may follow E.",
            isDense: false, "1 1 3"),
        ranking("dense_rank", "The same, with no gap after a tie.", isDense: true, "1 1 2"),
        window(
            .init("ntile", "N", traits: .needsWindow),
            "Which of N equal parts of the group the document is in, from 1.",
            "topics window part: ntile(2) get part", "1 1 2"
        ) { (.tile(count: try $0.count(0, atLeast: 1)), nil) },
    ]

    private static func window(
        _ signature: FunctionSignature, _ summary: String, _ example: String, _ result: String?,
        compile: @escaping @Sendable (WindowCall) throws -> (WindowFunction, Origin?)
    ) -> FunctionDeclaration {
        var declaration = FunctionDeclaration(signature, summary, example, result) { call in
            throw Diagnostic("`\(call.name)` works only in `window`", at: call.span)
        }
        declaration.compileInWindow = compile
        return declaration
    }

    private static func shifting(_ name: String, _ side: String, direction: Int, _ result: String)
        -> FunctionDeclaration
    {
        window(
            .init(name, "E", optional: ["N"], traits: [.needsWindow, .givesElements]),
            "E of the document that is N places \(side) in the group; null if there is none. N is 1 by default.",
            "topics window other: \(name)(id) get other", result
        ) { call in
            let (node, origin) = try call.operand()
            return (.shifted(node, by: try direction * call.count(1, atLeast: 0)), origin)
        }
    }

    private static func ranking(_ name: String, _ summary: String, isDense: Bool, _ result: String)
        -> FunctionDeclaration
    {
        window(
            .init(name, "E", traits: [.needsWindow, .takesDirection]), summary,
            "[9, 9, 4] select n: this window place: \(name)(n desc) get place", result
        ) { call in
            let (node, origin) = try call.operand()
            let isDescending = call.arguments[1].literal?.isTrue == true
            return (.rank(node, isDescending: isDescending, isDense: isDense, call.orderWatch(origin: origin)), nil)
        }
    }
}
