import DocBase
import DocCore
import DocSyntax

/// Writes `group … select` with aggregates as the `summarize` that was most likely meant.
struct SummaryAdvice {
    private let before: Pipeline
    private let keys: [NamedExpression]
    private let items: [NamedExpression]

    /// Nil unless the stage follows `group` and makes objects with some aggregate.
    init?(for stage: Stage, after input: Pipeline) {
        guard case .groups(let keys) = input.stages.last?.traits.output, case .project(let projection) = stage.kind
        else {
            return nil
        }
        switch projection {
        case .object(let items), .extended(let items):
            self.items = items.filter { item in !keys.contains { item.expression.fieldNames == [$0.name] } }
        case .value(let value): items = [NamedExpression(name: value.span.text, expression: value)]
        case .without: return nil
        }
        guard items.contains(where: { $0.expression.containsDescendant { $0.aggregate != nil } }) else { return nil }
        (before, self.keys) = (Pipeline(source: input.source, stages: input.stages.dropLast()), keys)
    }

    var hint: String {
        func written(_ item: NamedExpression, as text: String) -> String {
            let isUnnamed = [item.expression.span.text, item.expression.naturalName].contains(item.name)
            return isUnnamed ? text : "\(Names.quoted(item.name)): \(text)"
        }
        let results = items.map { written($0, as: Self.forEachDocument($0.expression)) }
        let grouping = keys.map { written($0, as: $0.expression.span.shownText) }
        return
            "write \(before.span.shownText) summarize \(results.joined(separator: ", ")) by \(grouping.joined(separator: ", "))"
    }

    /// Its text without `items.`, and with `count()` for the group's count.
    private static func forEachDocument(_ expression: Expression) -> String {
        let span = expression.span
        if expression.fieldNames == ["count"]
            || (expression.aggregate == .count && expression.arguments.first?.fieldNames == ["items"])
        {
            return "count()"
        }
        if let names = expression.fieldNames, names.first == "items" {
            return names.count > 1 ? Names.path(Array(names.dropFirst())) : "this"
        }
        var (text, end) = ("", span.range.lowerBound)
        expression.forEachChild { child, _ in
            guard child.span.range.lowerBound >= end, child.span.range.upperBound <= span.range.upperBound else {
                return
            }
            text += span.script.shownText(end..<child.span.range.lowerBound) + forEachDocument(child)
            end = child.span.range.upperBound
        }
        return text + span.script.shownText(end..<span.range.upperBound)
    }
}
