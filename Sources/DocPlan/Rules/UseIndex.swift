import DocCore
import DocSyntax

extension Plan {
    /// A test of a stored field against values that are known before the scan is offered to the source.
    mutating func useIndex() {
        guard case .scan(var scan) = start else { return }
        for (comparison, left, right) in leadingTests(from: 0) where comparison == .equal || comparison == .in {
            let (field, values) = comparison == .equal && left.fieldNames == nil ? (right, left) : (left, right)
            guard let path = field.fieldNames, let first = path.first, !setting.mayBeComputed(first),
                Dependencies(of: values).isEmpty
            else { continue }
            scan.lookup = Scan.Lookup(path: path, values: values, isList: comparison == .in)
            start = .scan(scan)
            return
        }
    }
}
