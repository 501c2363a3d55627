;;; dap-mode-test.el --- Debug the latest trace with dap-mode and our settings  -*- lexical-binding: t -*-

(package-initialize)
(require 'dap-mode)

(defun expect-line (mark)
  "Wait until dap-mode has stopped at the line that ends with MARK.  The caller's timeout ends a hang."
  (let ((line (with-current-buffer (find-file-noselect (getenv "LEDGER_SOURCE"))
                (goto-char (point-min))
                (search-forward (format "/* %s */" mark))
                (line-number-at-pos))))
    (while (not (when-let* ((session (dap--cur-session))
                            (frame (dap--debug-session-active-frame session)))
                  (= (gethash "line" frame) line)))
      (accept-process-output nil 0.05))))

(dap-debug (copy-sequence (cdr (assoc "Reprise: debug the latest recording" dap-debug-template-configurations))))
(expect-line "crash")
(reprise-step-back)
(expect-line "warn")
(with-current-buffer (find-file-noselect (getenv "LEDGER_SOURCE"))
  (goto-char (point-min))
  (search-forward "/* multiply */")
  (dap-breakpoint-add))
(reprise-reverse-continue)
(expect-line "multiply")
(dap-next (dap--cur-session))
(expect-line "squared")
(message "Emacs with dap-mode: passed")
