import DocLibc

/// A failed system call.
package struct SystemError: Error {
    package let code: Int32

    package init(_ code: Int32 = errno) {
        self.code = code
    }

    /// Such as `no space left on device`.
    package var reason: String {
        let text = String(cString: strerror(code))
        return text.prefix(1).lowercased() + text.dropFirst()
    }

    /// Runs the body, and words a failed call in it as `cannot <action>: <reason>`.
    package static func describing<Result>(_ action: @autoclosure () -> String, _ body: () throws -> Result) throws
        -> Result
    {
        do {
            return try body()
        } catch let error as SystemError {
            throw Diagnostic("cannot \(action()): \(error.reason)", obstacle: .system)
        }
    }

    /// Makes a call that gives -1 on failure, again if a signal interrupts it.
    @discardableResult
    package static func check<Count: SignedInteger>(_ call: () -> Count) throws -> Count {
        while true {
            let result = call()
            if result >= 0 { return result }
            if errno != EINTR { throw SystemError() }
        }
    }
}
