/// A function of one field that a program supplies in two forms. The thorough one is called once for each of the first
/// different values, and for whatever the quick one cannot take.
package final class SuppliedNode: Node {
    /// It also gets the document. `isChecking` is set for the first values, and a result that holds for any document
    /// with that value is `isGeneral`.
    package typealias Thorough = (_ field: Value, _ document: Value, _ isChecking: Bool) throws -> (
        result: Value, isGeneral: Bool
    )

    package enum Quick {
        /// Its result may borrow from the field, or from the function until its next call.
        case function((RawToken) -> Value?)
        /// A number, or a string, is its own result.
        case itself(Value.Kind)
    }

    private static var checkLimit: Int { 64 }

    private let field: Node
    private let thorough: Thorough
    private let quick: Quick?
    private let onVariety: () -> Void
    private let seen: KeyTable = KeyTable()
    private var results: [Value] = []
    private var isChecking: Bool = true
    private var turn: Int = 0

    /// `onVariety` is called once the field has had more different values than are checked.
    package init(of field: Node, thorough: @escaping Thorough, quick: Quick?, onVariety: @escaping () -> Void) {
        (self.field, self.thorough, self.quick, self.onVariety) = (field, thorough, quick, onVariety)
    }

    package override func token(_ row: borrowing Row) throws -> RawToken? {
        guard !isChecking, turn > 64, case .itself(let kind) = quick, let token = try field.token(row) else {
            return nil
        }
        return (kind == .number ? token.startsWithDigit : token.plainText != nil) ? token : nil
    }

    package override func evaluate(_ row: borrowing Row) throws -> Value {
        let token = try field.token(row)
        turn &+= 1
        // The first documents, and some later ones, are checked whatever their values.
        if turn <= 64 || turn % 1021 == 0 { _ = try thorough(token?.value ?? field.evaluate(row), row.value, true) }
        if !isChecking, let token, case .function(let function) = quick, let result = function(token) {
            return result
        }
        let key = token?.bytes ?? .empty
        let value = try token?.value ?? field.evaluate(row)
        if !isChecking, case .itself(value.kind) = quick { return value }
        let (hash, hasKey) = (seen.hash(of: key), token != nil || value.isNull)
        if hasKey, let known = seen.find(key, hash: hash) { return results[seen[known].number] }
        var (result, isGeneral) = try thorough(value, row.value, isChecking && hasKey)
        if isGeneral, case .itself(value.kind) = quick { result = value }
        guard isGeneral, isChecking, hasKey else { return result }
        try seen.add(key, hash: hash)
        results.append(result.kept())
        isChecking = results.count < Self.checkLimit
        if !isChecking { onVariety() }
        return result
    }
}
