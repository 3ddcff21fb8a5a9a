extension Diagnostic {
    /// For a C library that is loaded on first use, and could not be. `package` is Debian's, and `formula` Homebrew's.
    package static func missing(library name: String, package: String, formula: String) -> Diagnostic {
        #if os(Linux)
            let hint = "on Debian or Ubuntu: apt-get install \(package)"
        #else
            let hint = "with Homebrew: brew install \(formula)"
        #endif
        return Diagnostic("this needs the library \(name), which is not installed, or is too old", hint: hint)
    }
}

package typealias CString = UnsafePointer<CChar>

extension String {
    /// Empty for a null pointer.
    package init(orEmpty text: CString?) { self = text.map { String(cString: $0) } ?? "" }
}
