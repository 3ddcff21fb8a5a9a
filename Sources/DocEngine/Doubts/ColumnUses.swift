import DocBase
import DocCore
import DocSource
import DocSyntax

/// Asks the source of a stored field what speaks against the way in which a statement uses it.
extension Linter {
    func note(_ use: ValueUse, of origin: Origin?, at span: ScriptSpan) {
        guard role == .main, !isTentative, let origin, origin.provenance.mayDeclareColumns, origin.path.count == 1
        else { return }
        func doubt(_ use: ValueUse) throws -> Diagnostic? {
            guard let home = try origin.provenance.home() else { return nil }
            var diagnostic = try placing(span) {
                try home.source.doubt(about: origin.path[0], of: home.table, usedFor: use)
            }
            diagnostic?.span = span
            return diagnostic
        }
        let subject: DoubtSubject =
            switch use {
            case .arithmetic, .failedArithmetic: .arithmeticColumn
            case .order: .orderedColumn
            case .truth: .testedColumn
            case .typeTest, .comparison: .comparedColumn
            }
        inquire(at: span, about: subject) { try doubt(use) }
        guard case .arithmetic = use else { return }
        context.advise { error in
            guard let value = error.unfit, try origin.containsValue(where: { Equality.exact.holds($0, value) }),
                let cause = try doubt(.failedArithmetic)
            else { return }
            (error.hints, error.unfit) = ([cause.message] + cause.hints, nil)
        }
    }
}
