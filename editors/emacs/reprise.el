;;; reprise.el --- Debug Reprise's recordings with dap-mode or dape  -*- lexical-binding: t -*-

;;; Commentary:

;; Neither package has commands for going backwards, so these are added for both:
;; `reprise-step-back' and `reprise-reverse-continue'.

;;; Code:

(defvar reprise-program "reprise"
  "The reprise executable.")

(with-eval-after-load 'dap-mode
  (dap-register-debug-provider
   "reprise"
   (lambda (configuration)
     (plist-put configuration :dap-server-path (list reprise-program "replay" "--dap"))))
  (dap-register-debug-template
   "Reprise: debug the latest recording"
   (list :type "reprise" :request "launch" :name "Reprise")))

(with-eval-after-load 'dape
  (add-to-list 'dape-configs
               `(reprise modes (c-mode c-ts-mode c++-mode c++-ts-mode rust-mode rust-ts-mode
                                       python-mode python-ts-mode)
                         command ,reprise-program command-args ("replay" "--dap")
                         :type "reprise" :request "launch")))

(defun reprise--move (request)
  "Send REQUEST, which moves the stopped thread, by whichever package has a session."
  (if (and (featurep 'dap-mode) (dap--cur-session))
      (let ((session (dap--cur-active-session-or-die)))
        (dap--send-message
         (dap--make-request request (list :threadId (dap--debug-session-thread-id session)))
         (dap--resp-handler)
         session)
        (dap--resume-application session))
    (dape--next-like-command (dape--live-connection 'stopped) (intern (concat ":" request)))))

(defun reprise-step-back ()
  "Go back to the line that ran before this one."
  (interactive)
  (reprise--move "stepBack"))

(defun reprise-reverse-continue ()
  "Run backwards to a breakpoint."
  (interactive)
  (reprise--move "reverseContinue"))

(provide 'reprise)

;;; reprise.el ends here
