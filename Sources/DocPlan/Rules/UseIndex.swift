import DocCore
import DocSyntax

extension Plan {
    /// A test of a stored field against values that are known before the scan is offered to the source.
    mutating func useIndex() {

        for (comparison, left, right) in leadingTests(from: 0) where comparison == .equal || comparison == .in {
            let (field, values) = comparison == .equal && Dependencies(of: left).isEmpty ? (right, left) : (left, right)
            guard let path = field.functionTraits.contains(.givesKey) ? [] : field.fieldNames, !field.isThis,
                path.first.map(setting.mayBeComputed) != true, Dependencies(of: values).isEmpty
            else { continue }
            let lookup = Scan.Lookup(path: path, values: values, isList: comparison == .in)
            switch start {
            case .scan(var scan):
                scan.lookup = lookup
                start = .scan(scan)
            case .values: valueLookup = path.isEmpty ? nil : lookup
            case .listing, .matches, .hashed: break
            }
            return
        }
    }
}
