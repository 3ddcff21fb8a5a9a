import DocCore
import DocHTTP
import DocPlan

extension SessionOptions {
    /// With every driver that docshell has. A new one is registered here.
    package static var standard: SessionOptions {
        var options = SessionOptions()
        options.drivers = [HTTPDriver.self]
        return options
    }
}
