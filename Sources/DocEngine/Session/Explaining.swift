import DocCore
import DocPlan
import DocSyntax

extension Session {
    /// Prints the plan, a line for each step, with the plans of subqueries indented below theirs.
    package func explain(_ pipeline: Pipeline, in statement: Statement) throws {
        catalog.remote.isPretending = true
        defer { catalog.remote.isPretending = false }
        let lines = try perform(statement) { compiler in
            compiler.explains = true
            _ = try PlanLowering(compiler).lower(
                pipeline.reading, in: Scope(),
                demand: Plan.Demand(mayRestart: pipeline.effect == nil && pipeline.holdsAllBack))
            return compiler.notes + (pipeline.effect.map { ["\($0.name): \($0.traits.action)"] } ?? [])
        }
        try show(Value(lines.joined(separator: "\n")), as: .text)
    }
}

extension Statement {
    /// What to do when it has run out of memory, by what in it holds the most.
    var memoryHint: String {
        var stages: [Stage] = []
        for expression in expressions {
            expression.forEachDescendant { if case .pipeline(let pipeline) = $0.kind { stages += pipeline.stages } }
        }
        if let hint = stages.lazy.compactMap(\.traits.memoryHint).first { return hint }
        switch kind {
        case .bind, .loop, .watch:
            return "the whole result is held here; `select` fewer fields, or narrow it with `where`"
        default: return "a list or subquery is held whole; narrow it with `where`, or go through it with `each`"
        }
    }
}
