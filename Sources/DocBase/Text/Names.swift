/// How names are written in statements.
package enum Names {
    package static let reserved: [String] = ["true", "false", "null", "not", "this"]

    package static func isNameCharacter(_ scalar: Unicode.Scalar, isFirst: Bool) -> Bool {
        if scalar.isASCII {
            return UInt8(scalar.value).isLetter || scalar == "_" || (!isFirst && UInt8(scalar.value).isDigit)
        }
        return isFirst ? scalar.properties.isXIDStart : scalar.properties.isXIDContinue
    }

    /// The name as a statement must write it: in backticks unless it is a plain word.
    package static func quoted(_ name: String) -> String {
        let isPlain = name.unicodeScalars.enumerated().allSatisfy { isNameCharacter($1, isFirst: $0 == 0) }
        return isPlain && !name.isEmpty && !reserved.contains(name)
            ? name : "`\(name.parts(separatedBy: "`").joined(separator: "``"))`"
    }

    package static func isVariable(_ name: String) -> Bool {
        !name.isEmpty && name.unicodeScalars.allSatisfy { isNameCharacter($0, isFirst: false) }
    }

    package static func path(_ names: [String]) -> String {
        names.map(quoted).joined(separator: ".")
    }
}
